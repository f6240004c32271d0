# Libraries that several layers share.
include(FetchContent)

# Only the headers of FlatBuffers and Highway are used, so the build machine's copies serve cross
# builds too. They are linked into one folder, to hide the machine's other headers.
function(lissom_expose_headers parent name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/third_party)
  file(CREATE_LINK ${parent}/${name} ${PROJECT_BINARY_DIR}/third_party/${name} SYMBOLIC)
endfunction()

find_program(LISSOM_FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
cmake_path(GET LISSOM_FLATC PARENT_PATH flatc_dir)
find_path(LISSOM_FLATBUFFERS_DIR flatbuffers/flatbuffers.h HINTS ${flatc_dir}/../include REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)
lissom_expose_headers(${LISSOM_FLATBUFFERS_DIR} flatbuffers)

if(NOT LISSOM_FIRMWARE)
  find_package(Threads REQUIRED)
  # Packages for phones use the pinned release, whatever the build machine has.
  if(NOT LISSOM_MOBILE)
    find_path(LISSOM_HIGHWAY_DIR hwy/highway.h NO_CMAKE_FIND_ROOT_PATH
              HINTS ${LISSOM_FLATBUFFERS_DIR} DOC "Holds hwy/highway.h, version 1.0.3 or later")
  endif()
  if(NOT LISSOM_HIGHWAY_DIR)
    # SOURCE_SUBDIR names a folder with no CMakeLists.txt, so that nothing is built.
    FetchContent_Declare(highway GIT_REPOSITORY https://github.com/google/highway.git
                         GIT_TAG 1.4.0 GIT_SHALLOW ON SOURCE_SUBDIR hwy)
    FetchContent_MakeAvailable(highway)
    set(LISSOM_HIGHWAY_DIR ${highway_SOURCE_DIR})
  endif()
  lissom_expose_headers(${LISSOM_HIGHWAY_DIR} hwy)
endif()
