# The library under the names that mobile apps load, and its headers. packaging/package.py builds
# the target `mobile` and installs the component of the same name.
add_custom_target(mobile)

function(lissom_ship target)
  add_dependencies(mobile ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib COMPONENT mobile EXCLUDE_FROM_ALL)
endfunction()

# Linked again rather than copied, since the loader goes by the name inside the file.
function(lissom_add_renamed_library target)
  add_library(${target} SHARED ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  lissom_link_c_library(${target})
  lissom_ship(${target})
endfunction()

if(APPLE)
  lissom_add_renamed_library(TensorFlowLiteC)
  set_target_properties(TensorFlowLiteC PROPERTIES PREFIX "" SUFFIX "" BUILD_WITH_INSTALL_NAME_DIR ON
                        INSTALL_NAME_DIR @rpath/TensorFlowLiteC.framework)
  # For iOS CMake takes every target for a bundle, and does not strip those as it installs them.
  set_target_properties(TensorFlowLiteC PROPERTIES MACOSX_BUNDLE OFF)
else()
  lissom_ship(tensorflowlite_c)
  lissom_add_renamed_library(tensorflowlite_jni)
  # Empty but for its dependency, where a look-up of the GPU delegate's functions continues. A second
  # copy of the runtime would double the size.
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  add_library(tensorflowlite_gpu_jni SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(tensorflowlite_gpu_jni PRIVATE tensorflowlite_jni)
  target_link_options(tensorflowlite_gpu_jni PRIVATE LINKER:--no-as-needed
                      LINKER:-z,max-page-size=16384)
  set_target_properties(tensorflowlite_gpu_jni PROPERTIES SKIP_BUILD_RPATH ON)
  lissom_ship(tensorflowlite_gpu_jni)
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tensorflow ${LISSOM_GENERATED_DIR}/tensorflow
                  ${LISSOM_GENERATED_DIR}/tflite
        DESTINATION include COMPONENT mobile EXCLUDE_FROM_ALL)
