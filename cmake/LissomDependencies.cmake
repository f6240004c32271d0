# Libraries that several layers share. A cross build that has no system packages gets pinned copies.
include(FetchContent)

# Only FlatBuffers' headers are used, so the build machine's copy serves cross builds too.
find_program(LISSOM_FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
cmake_path(GET LISSOM_FLATC PARENT_PATH flatc_dir)
find_path(LISSOM_FLATBUFFERS_DIR flatbuffers/flatbuffers.h HINTS ${flatc_dir}/../include REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)
# Linked into a folder of its own, so that a cross compiler does not see the host's other headers.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/third_party)
file(CREATE_LINK ${LISSOM_FLATBUFFERS_DIR}/flatbuffers ${PROJECT_BINARY_DIR}/third_party/flatbuffers
     SYMBOLIC)

if(NOT LISSOM_FIRMWARE)
  find_package(Threads REQUIRED)
  find_package(hwy 1.0.3 CONFIG QUIET)
  if(NOT hwy_FOUND)
    set(HWY_ENABLE_CONTRIB OFF CACHE BOOL "")
    set(HWY_ENABLE_EXAMPLES OFF CACHE BOOL "")
    set(HWY_ENABLE_TESTS OFF CACHE BOOL "")
    FetchContent_Declare(highway GIT_REPOSITORY https://github.com/google/highway.git
                         GIT_TAG 1.3.0 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(highway)
    if(NOT TARGET hwy::hwy)
      add_library(hwy::hwy ALIAS hwy)
    endif()
  endif()
endif()
