lissom_layer(ops NO_EXCEPTIONS USES lissom::format)
# The portable ops give the same bits on every processor, and are kept small.
target_compile_options(lissom_ops PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)
# Element-wise loops are few and short, so vectorising all of them costs little code.
file(GLOB math_sources CONFIGURE_DEPENDS math/*.cc)
set_source_files_properties(${math_sources} PROPERTIES COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math;-fno-math-errno")
