include_guard()
include(FetchContent)

# Lets a static library include <unzip.h> from minizip, which is part of zlib's source.
# LISSOM_ZIP_LIBS becomes the flags that its users link with.
function(lissom_use_minizip target)
  if(NOT LISSOM_MOBILE)
    find_package(ZLIB QUIET)
    find_path(LISSOM_MINIZIP_INCLUDE_DIR unzip.h PATH_SUFFIXES minizip)
    # The archive first, so that libraries and wheels need only libz at run time.
    find_library(LISSOM_MINIZIP_LIBRARY NAMES libminizip.a minizip)
  endif()
  if(ZLIB_FOUND AND LISSOM_MINIZIP_INCLUDE_DIR AND LISSOM_MINIZIP_LIBRARY)
    target_include_directories(${target} SYSTEM PRIVATE ${LISSOM_MINIZIP_INCLUDE_DIR}
                               ${ZLIB_INCLUDE_DIRS})
    target_link_libraries(${target} PRIVATE ${LISSOM_MINIZIP_LIBRARY} ${ZLIB_LIBRARIES})
    set(LISSOM_ZIP_LIBS -lminizip -lz CACHE INTERNAL "")
    return()
  endif()

  # Only the reading half is compiled, into the target itself. SOURCE_SUBDIR names a folder with no
  # CMakeLists.txt, so that zlib's own build is not added.
  FetchContent_Declare(zlib GIT_REPOSITORY https://github.com/madler/zlib.git
                       GIT_TAG v1.3.1 GIT_SHALLOW ON SOURCE_SUBDIR doc)
  FetchContent_MakeAvailable(zlib)
  set(sources contrib/minizip/ioapi.c contrib/minizip/unzip.c adler32.c crc32.c inffast.c inflate.c
              inftrees.c zutil.c)
  list(TRANSFORM sources PREPEND ${zlib_SOURCE_DIR}/)
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-w;-fvisibility=hidden")
  # Z_PREFIX keeps these functions apart from an application's own zlib.
  target_compile_definitions(${target} PRIVATE Z_PREFIX)
  target_include_directories(${target} SYSTEM PRIVATE ${zlib_SOURCE_DIR}
                             ${zlib_SOURCE_DIR}/contrib/minizip)
  set(LISSOM_ZIP_LIBS "" CACHE INTERNAL "")
endfunction()
