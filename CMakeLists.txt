cmake_minimum_required(VERSION 3.22)
project(lissom VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A small, fast runtime for .tflite models")

include(CMakeDependentOption)
include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

option(LISSOM_FIRMWARE "Build only the layers that need no heap or OS" OFF)
option(LISSOM_WERROR "Treat warnings as errors" OFF)
cmake_dependent_option(LISSOM_BUILD_CLI "Build the lissom command (needs FFmpeg)"
                       ${PROJECT_IS_TOP_LEVEL} "NOT LISSOM_FIRMWARE" OFF)
cmake_dependent_option(LISSOM_BUILD_GRAPH "Build the calculator graph (needs protobuf and Abseil)"
                       ${PROJECT_IS_TOP_LEVEL} "NOT LISSOM_FIRMWARE" OFF)
cmake_dependent_option(LISSOM_BUILD_GPU "Build the OpenGL ES backend" ON "NOT LISSOM_FIRMWARE" OFF)
cmake_dependent_option(LISSOM_BUILD_PYTHON "Build the Python module" OFF "NOT LISSOM_FIRMWARE" OFF)
cmake_dependent_option(LISSOM_BUILD_JNI "Build the JNI library" OFF "NOT LISSOM_FIRMWARE" OFF)
cmake_dependent_option(LISSOM_BUILD_TESTS "Build the tests and benchmarks" OFF
                       "NOT LISSOM_FIRMWARE" OFF)
set(LISSOM_MODEL_DIR ${PROJECT_SOURCE_DIR}/build/models CACHE PATH
    "Where `make setup` put the models")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(LissomTargets)
include(LissomDependencies)

set(layers base format ops runtime micro)
if(NOT LISSOM_FIRMWARE)
  list(APPEND layers simd passes backends/cpu backends/gles host vision vision_gl tasks tasks_c capi)
endif()
if(LISSOM_BUILD_GRAPH)
  list(APPEND layers graph calculators)
endif()
if(LISSOM_BUILD_CLI)
  list(APPEND layers codegen media cli)
endif()
foreach(layer IN LISTS layers)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

if(LISSOM_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(LISSOM_BUILD_JNI)
  add_subdirectory(bindings/kotlin)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT LISSOM_FIRMWARE)
  include(LissomInstall)
elseif(PROJECT_IS_TOP_LEVEL)
  include(tests/firmware/firmware.cmake)
endif()

if(LISSOM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
