# Private to the command: neither the library nor its headers are installed.
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG_LINKED REQUIRED IMPORTED_TARGET libavutil libswscale)
# Loaded on demand; see ffmpeg.h.
pkg_check_modules(FFMPEG_LOADED REQUIRED libavcodec>=59 libavformat libavdevice)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(lissom_media STATIC ${sources})
add_library(lissom::media ALIAS lissom_media)
lissom_configure(lissom_media)
target_compile_options(lissom_media PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(lissom_media SYSTEM PRIVATE ${FFMPEG_LOADED_INCLUDE_DIRS})
target_link_libraries(lissom_media PUBLIC lissom::vision Threads::Threads
                      PRIVATE PkgConfig::FFMPEG_LINKED ${CMAKE_DL_LIBS})
set_property(SOURCE ffmpeg.cc PROPERTY COMPILE_DEFINITIONS
             LISSOM_FFMPEG_DIR="${FFMPEG_LOADED_libavcodec_LIBDIR}")
