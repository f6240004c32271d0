include(headers.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cc *.c)
add_library(lissom_capi OBJECT ${sources})
lissom_configure(lissom_capi)
target_link_libraries(lissom_capi PRIVATE lissom::host)
target_compile_definitions(lissom_capi PRIVATE LISSOM_VERSION="${PROJECT_VERSION}")
target_compile_options(lissom_capi PRIVATE $<$<CONFIG:Release>:-Os>)

# Both libraries hold every layer that they use, so that each stands alone.
set(objects)
foreach(layer capi host cpu simd passes runtime ops format base)
  if(TARGET lissom_${layer})
    list(APPEND objects $<TARGET_OBJECTS:lissom_${layer}>)
  endif()
endforeach()

add_library(tensorflowlite_c SHARED ${objects})
add_library(tensorflowlite_c_static STATIC ${objects})
foreach(target tensorflowlite_c tensorflowlite_c_static)
  add_library(lissom::${target} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME tensorflowlite_c LINKER_LANGUAGE CXX)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${LISSOM_GENERATED_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(tensorflowlite_c PROPERTIES LINK_DEPENDS ${exports})
target_link_options(tensorflowlite_c PRIVATE LINKER:--version-script=${exports}
                    LINKER:--gc-sections LINKER:--as-needed LINKER:-z,max-page-size=16384)
# A sanitizer's runtime comes from the program.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(tensorflowlite_c PRIVATE LINKER:-z,defs)
endif()
