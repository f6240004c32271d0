# Without start-up files or system calls, so that the program holds only what Lissom brings in.
add_executable(every_op EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/every_op.cc)
lissom_configure(every_op)
target_link_libraries(every_op PRIVATE lissom::micro lissom::runtime)
target_link_options(every_op PRIVATE -nostartfiles LINKER:--entry=Start
                    LINKER:-Map=${PROJECT_BINARY_DIR}/every_op.map,--cref)
