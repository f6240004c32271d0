# These play an application, so they link EGL and GLES, which Lissom itself does not.
find_library(LISSOM_EGL_LIBRARY EGL)
find_library(LISSOM_GLES_LIBRARY GLESv2)
if(NOT (LISSOM_BUILD_GPU AND TARGET lissom::calculators AND LISSOM_EGL_LIBRARY
        AND LISSOM_GLES_LIBRARY) OR CMAKE_CROSSCOMPILING)
  return()
endif()
set(gl ${LISSOM_EGL_LIBRARY} ${LISSOM_GLES_LIBRARY})

lissom_test(texture USES lissom::calculators lissom::tasks tensorflowlite_c ${gl})

# The example in docs/gpu-camera.md. tests/python/texture runs it.
add_executable(gl_camera_example ${PROJECT_SOURCE_DIR}/examples/gl_camera/main.cc)
lissom_configure(gl_camera_example)
target_compile_options(gl_camera_example PRIVATE -O0)
target_link_libraries(gl_camera_example PRIVATE lissom::tasks ${gl})
