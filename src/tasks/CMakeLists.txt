lissom_layer(tasks USES lissom::host lissom::vision PRIVATE_USES ${CMAKE_DL_LIBS})

set(model_folder ${CMAKE_INSTALL_DATADIR}/lissom/models)
set(paths LISSOM_MODEL_FOLDER="${model_folder}" LISSOM_BUILD_MODEL_DIR="${LISSOM_MODEL_DIR}"
          LISSOM_PREFIX="${CMAKE_INSTALL_PREFIX}")
set_source_files_properties(model_search.cc PROPERTIES COMPILE_DEFINITIONS "${paths}")
# Tells a program that links the installed static library where the package was found.
target_compile_definitions(lissom_tasks INTERFACE
  "$<INSTALL_INTERFACE:LISSOM_PACKAGE_MODEL_DIR=\"$<INSTALL_PREFIX>/${model_folder}\">")
