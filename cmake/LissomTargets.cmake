set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT LISSOM_FIRMWARE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

# Headers generated during the build; installed beside the others.
set(LISSOM_GENERATED_DIR ${PROJECT_BINARY_DIR}/include)

# Settings for everything that the project compiles.
function(lissom_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         -ffunction-sections -fdata-sections $<$<BOOL:${LISSOM_WERROR}>:-Werror>)
endfunction()

# lissom_layer(<name> [NO_EXCEPTIONS] [USES <target>...] [PRIVATE_USES <target>...])
#
# Builds every .cc file under the current folder as the static library lissom::<name>.
function(lissom_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_EXCEPTIONS" "" "USES;PRIVATE_USES")
  set(target lissom_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(${target} STATIC ${sources})
  add_library(lissom::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  lissom_configure(${target})
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE_USES})
  if(arg_NO_EXCEPTIONS)
    target_compile_options(${target} PRIVATE -fno-exceptions)
    # Host programs that have RTTI derive from these layers' classes, and need their type info.
    if(LISSOM_FIRMWARE)
      target_compile_options(${target} PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
    endif()
  endif()
  install(TARGETS ${target} EXPORT lissom)
endfunction()
