include(LissomSharedLibrary)
include(headers.cmake)
include(selection.cmake)

set(LISSOM_SELECTED_MODELS "" CACHE STRING
    "The .tflite files whose ops libtensorflowlite_c holds; empty for every op")
option(LISSOM_OPTIMIZE_SIZE "Compile for size, apart from most ops and the SIMD kernels" OFF)

if(LISSOM_OPTIMIZE_SIZE)
  foreach(layer format runtime passes cpu host)
    target_compile_options(lissom_${layer} PRIVATE -Os)
  endforeach()
  # These ops' files check and plan. Their loops are elsewhere.
  set(planning common/flex_options.cc network/layer.cc network/shapes.cc tensor/reshape.cc
               tensor/slice.cc tensor/strided_slice.cc)
  list(TRANSFORM planning PREPEND ${PROJECT_SOURCE_DIR}/src/ops/)
  set_property(SOURCE ${planning} TARGET_DIRECTORY lissom_ops APPEND PROPERTY COMPILE_OPTIONS -Os)
  # No exception passes through these, apart from the ops that call other graphs.
  set(no_unwinding -fno-asynchronous-unwind-tables -fno-unwind-tables)
  foreach(layer base format ops)
    target_compile_options(lissom_${layer} PRIVATE ${no_unwinding})
  endforeach()
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/ops/control/flow.cc TARGET_DIRECTORY lissom_ops
               APPEND PROPERTY COMPILE_OPTIONS -funwind-tables)
  file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/backends/cpu/kernels/*.cc)
  set_property(SOURCE ${kernels} TARGET_DIRECTORY lissom_cpu
               APPEND PROPERTY COMPILE_OPTIONS -O3 -fno-exceptions ${no_unwinding})
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc *.c)
add_library(lissom_capi OBJECT ${sources})
lissom_configure(lissom_capi)
target_link_libraries(lissom_capi PRIVATE lissom::host)
target_compile_definitions(lissom_capi PRIVATE LISSOM_VERSION="${PROJECT_VERSION}")
if(NOT LISSOM_BUILD_GPU)
  target_compile_definitions(lissom_capi PRIVATE LISSOM_NO_GPU)
endif()
target_compile_options(lissom_capi PRIVATE $<$<CONFIG:Release>:-Os>)

# Both libraries hold every layer that they use, so that each stands alone.
set(objects)
foreach(layer capi host gles cpu simd passes runtime ops format base)
  if(TARGET lissom_${layer})
    list(APPEND objects $<TARGET_OBJECTS:lissom_${layer}>)
  endif()
endforeach()

if(LISSOM_SELECTED_MODELS)
  # The catalogues are compiled again with a shorter list, and the linker drops the other ops.
  lissom_select_ops(${CMAKE_CURRENT_BINARY_DIR}/selected_ops.def ${LISSOM_SELECTED_MODELS})
  add_library(lissom_selected_ops OBJECT ${PROJECT_SOURCE_DIR}/src/ops/catalog.cc
              ${PROJECT_SOURCE_DIR}/src/backends/cpu/nodes/catalog.cc)
  lissom_configure(lissom_selected_ops)
  target_link_libraries(lissom_selected_ops PRIVATE lissom::ops)
  target_compile_definitions(lissom_selected_ops PRIVATE
    LISSOM_LINKED_OPS="${CMAKE_CURRENT_BINARY_DIR}/selected_ops.def")
  list(TRANSFORM objects REPLACE ".*:lissom_(ops|cpu)>" "$<FILTER:\\0,EXCLUDE,/catalog[.]cc[.]>")
  list(APPEND objects $<TARGET_OBJECTS:lissom_selected_ops>)
endif()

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
lissom_link_c_library(tensorflowlite_c)
install(TARGETS tensorflowlite_c tensorflowlite_c_static EXPORT lissom)

if(LISSOM_MOBILE)
  include(mobile.cmake)
endif()
