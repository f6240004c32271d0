if(NOT TARGET lissom::calculators)
  return()
endif()

lissom_test(calculators USES lissom::calculators)

add_executable(face_graph_bench ${PROJECT_SOURCE_DIR}/bench/face_graph.cc)
lissom_configure(face_graph_bench)
target_link_libraries(face_graph_bench PRIVATE lissom::calculators lissom::tasks)
