# Builds the package in <build>/python, ready for PYTHONPATH, and installs it as the component
# "python", which is what pyproject.toml puts in a wheel.
if(NOT TARGET lissom_calculators)
  message(FATAL_ERROR "LISSOM_BUILD_PYTHON needs LISSOM_BUILD_GRAPH")
endif()

if(NOT DEFINED Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/lissom)
file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(lissom_python NB_DOMAIN lissom NB_SUPPRESS_WARNINGS PROTECT_STACK ${sources})
lissom_configure(lissom_python)
set_target_properties(lissom_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(nanobind-static-ps PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # Not for lint.
target_compile_definitions(lissom_python PRIVATE LISSOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(lissom_python PRIVATE lissom_capi lissom::calculators lissom::tasks
                      Python::NumPy)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lissom lissom/*.py
     lissom/*.pyi lissom/py.typed lissom/solutions)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lissom/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Distributions' static protobuf and Abseil cannot go into a module, so the wheel carries the
  # shared ones. Unlike RUNPATH, RPATH also serves the libraries that those need.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(lissom_python PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
                      LINKER:--disable-new-dtags)
  set_target_properties(lissom_python PROPERTIES INSTALL_RPATH $ORIGIN/libs LINK_DEPENDS ${exports})
  install(CODE "set(module \"$<TARGET_FILE:lissom_python>\")" ${in_wheel})
  install(SCRIPT bundle_libraries.cmake ${in_wheel})
endif()
install(TARGETS lissom_python DESTINATION lissom ${in_wheel})

if(SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/download_models.py
                          ${LISSOM_MODEL_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
set(models face_detection_short_range face_detection_full_range_sparse face_landmark
           face_landmark_with_attention iris_landmark)
list(TRANSFORM models REPLACE .+ "${LISSOM_MODEL_DIR}/\\0.tflite")
install(FILES ${models} DESTINATION lissom/models ${in_wheel})
file(GLOB nanobind_license ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_license} DESTINATION lissom/libs RENAME nanobind.copyright ${in_wheel})
