lissom_test(capi USES tensorflowlite_c Threads::Threads)

add_library(capi_test_plugin MODULE programs/add_plugin.c)
target_link_libraries(capi_test_plugin PRIVATE tensorflowlite_c)
add_dependencies(capi_test capi_test_plugin)
target_compile_definitions(capi_test PRIVATE
  LISSOM_TEST_PLUGIN="$<TARGET_FILE:capi_test_plugin>")

# Plain C programs, one for each library. tests/python/capi runs them.
add_executable(capi_example ${PROJECT_SOURCE_DIR}/examples/c/run_model.c)
target_link_libraries(capi_example PRIVATE tensorflowlite_c)
add_executable(capi_example_static ${PROJECT_SOURCE_DIR}/examples/c/run_model.c)
target_link_libraries(capi_example_static PRIVATE tensorflowlite_c_static)
add_executable(capi_model_server programs/model_server.cc)
target_link_libraries(capi_model_server PRIVATE tensorflowlite_c)
foreach(target capi_test_plugin capi_example capi_example_static capi_model_server)
  lissom_configure(${target})
endforeach()
# With a sanitizer, the C++ driver links the runtime that the library needs.
set_target_properties(capi_example PROPERTIES LINKER_LANGUAGE CXX)
