if(NOT TARGET lissom::graph)
  return()
endif()

lissom_test(graph USES lissom::graph)
lissom_add_protos(graph_test PROTOS test_options.proto)
set_tests_properties(graph PROPERTIES TIMEOUT 300)

add_executable(graph_overhead ${PROJECT_SOURCE_DIR}/bench/graph_overhead.cc)
lissom_configure(graph_overhead)
target_link_libraries(graph_overhead PRIVATE lissom::graph)

if(TARGET lissom::calculators)
  add_executable(graph_driver tools/graph_driver.cc)
  lissom_configure(graph_driver)
  target_compile_options(graph_driver PRIVATE -O0)
  target_link_libraries(graph_driver PRIVATE lissom::calculators)
endif()
