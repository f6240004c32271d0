lissom_layer(ops NO_EXCEPTIONS USES lissom::format)
# The portable ops give the same bits on every processor, and are kept small.
target_compile_options(lissom_ops PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)
