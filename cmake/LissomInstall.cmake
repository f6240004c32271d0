# What `make install` adds to the libraries and the command, which install themselves: headers,
# models, and the CMake and pkg-config packages. Everything still works if the prefix is moved.
include(CMakePackageConfigHelpers)

if(NOT TARGET lissom_graph)
  set(unbuilt_headers REGEX "/lissom/(graph|calculators)$" EXCLUDE)
endif()
install(DIRECTORY include/ ${LISSOM_GENERATED_DIR}/ TYPE INCLUDE
        FILES_MATCHING PATTERN *.h PATTERN *.def ${unbuilt_headers})
# A link to a folder would be installed as the link.
file(REAL_PATH ${LISSOM_MODEL_DIR} model_dir)
install(DIRECTORY ${model_dir}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lissom/models OPTIONAL
        FILES_MATCHING PATTERN *.tflite)
install(FILES LICENSE NOTICE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lissom)
install(EXPORT lissom NAMESPACE lissom:: FILE lissomTargets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/lissomConfig.cmake.in package/lissomConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(package/lissomConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/lissomConfig.cmake
              ${PROJECT_BINARY_DIR}/package/lissomConfigVersion.cmake DESTINATION ${package_dir})
if(TARGET lissom_graph)
  install(FILES cmake/LissomProtos.cmake DESTINATION ${package_dir})
endif()

# lissom_pkg_config(<name> <description> TARGETS <library>... [WHOLE] [REQUIRES <package>...]
#                   [CFLAGS <flag>...] [LIBS <flag>...] [STATIC_LIBS <flag>...])
#
# Installs <name>.pc, unless none of the libraries is built. They are linked in the order given.
function(lissom_pkg_config name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "WHOLE" "" "TARGETS;REQUIRES;CFLAGS;LIBS;STATIC_LIBS")
  set(libraries)
  foreach(target IN LISTS arg_TARGETS)
    if(TARGET ${target})
      list(APPEND libraries -l${target})
    endif()
  endforeach()
  if(NOT libraries)
    return()
  endif()
  if(arg_WHOLE)
    list(JOIN libraries "," libraries)
    set(libraries -Wl,--whole-archive,${libraries},--no-whole-archive)
  endif()
  foreach(list libraries arg_REQUIRES arg_CFLAGS arg_LIBS arg_STATIC_LIBS)
    list(JOIN ${list} " " ${list})
  endforeach()
  set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
  configure_file(cmake/package.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc DESTINATION ${folder})
endfunction()

lissom_pkg_config(lissom "${PROJECT_DESCRIPTION}, with FaceLandmarker (C++20)"
  TARGETS lissom_tasks lissom_vision_gl lissom_vision lissom_host lissom_gles lissom_cpu
          lissom_passes lissom_simd lissom_micro lissom_runtime lissom_ops lissom_format lissom_base
  LIBS ${LISSOM_ZIP_LIBS} -pthread -ldl)
lissom_pkg_config(lissom-graph "Lissom's calculator graph (C++20)"
  TARGETS lissom_calculators lissom_graph WHOLE
  REQUIRES lissom protobuf absl_statusor absl_strings
  CFLAGS "-isystem \${includedir}/lissom/proto")
lissom_pkg_config(lissom-face "Lissom's face landmarks, as a C library" TARGETS lissom_face)
lissom_pkg_config(tensorflowlite_c "TensorFlow Lite's C API, implemented by Lissom"
  TARGETS tensorflowlite_c STATIC_LIBS -lstdc++ -lm -pthread -ldl)

# The mobile libraries have their dependencies linked in, so the packages carry their licences.
if(LISSOM_MOBILE)
  set(in_package DESTINATION licenses COMPONENT mobile EXCLUDE_FROM_ALL)
  install(FILES LICENSE NOTICE ${in_package})
  foreach(name highway zlib absl protobuf json)
    FetchContent_GetProperties(${name})
    if(${name}_POPULATED)
      file(GLOB license ${${name}_SOURCE_DIR}/LICENSE ${${name}_SOURCE_DIR}/LICENSE.MIT)
      install(FILES ${license} RENAME LICENSE.${name} ${in_package})
    endif()
  endforeach()
endif()
