lissom_layer(tasks USES lissom::host lissom::vision PRIVATE_USES lissom::vision_gl ${CMAKE_DL_LIBS})

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/tasks/metadata_generated.h
  COMMAND ${LISSOM_FLATC} --cpp --scoped-enums --no-warnings -o ${generated}/tasks metadata.fbs
  DEPENDS metadata.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the metadata reader")
target_sources(lissom_tasks PRIVATE ${generated}/tasks/metadata_generated.h)
target_include_directories(lissom_tasks SYSTEM PRIVATE ${generated})

option(LISSOM_BUNDLES "Read .task bundles (needs minizip and zlib, or fetches them)" ON)
if(LISSOM_BUNDLES)
  include(LissomZip)
  lissom_use_minizip(lissom_tasks)
  set_source_files_properties(bundle.cc PROPERTIES COMPILE_DEFINITIONS LISSOM_BUNDLES)
endif()

set(model_folder ${CMAKE_INSTALL_DATADIR}/lissom/models)
set(paths LISSOM_MODEL_FOLDER="${model_folder}" LISSOM_BUILD_MODEL_DIR="${LISSOM_MODEL_DIR}"
          LISSOM_PREFIX="${CMAKE_INSTALL_PREFIX}")
set_source_files_properties(model_search.cc PROPERTIES COMPILE_DEFINITIONS "${paths}")
# Tells a program that links the installed static library where the package was found.
target_compile_definitions(lissom_tasks INTERFACE
  "$<INSTALL_INTERFACE:LISSOM_PACKAGE_MODEL_DIR=\"$<INSTALL_PREFIX>/${model_folder}\">")
