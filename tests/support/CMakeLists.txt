add_library(lissom_test_support STATIC model_builder.cc paths.cc)
lissom_configure(lissom_test_support)
target_include_directories(lissom_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(lissom_test_support PUBLIC lissom::format)
set_source_files_properties(paths.cc PROPERTIES COMPILE_DEFINITIONS
  "LISSOM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";LISSOM_MODEL_DIR=\"${LISSOM_MODEL_DIR}\"")
