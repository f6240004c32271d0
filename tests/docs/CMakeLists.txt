# Programs that tests/python/ops/test_catalog.py runs to check the op pages of the manual.
add_executable(op_table op_table.cc)
lissom_configure(op_table)
target_link_libraries(op_table PRIVATE lissom::ops)

add_executable(custom_op ${PROJECT_SOURCE_DIR}/examples/custom_op.cc)
lissom_configure(custom_op)
target_link_libraries(custom_op PRIVATE lissom::host)
