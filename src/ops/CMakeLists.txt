lissom_layer(ops NO_EXCEPTIONS USES lissom::format)
# The portable ops give the same bits on every processor, and are kept small.
target_compile_options(lissom_ops PRIVATE -ffp-contract=off $<$<CONFIG:Release>:-O2>)
# These families' loops are few and short, so vectorising all of them costs little code.
file(GLOB vectorised CONFIGURE_DEPENDS math/*.cc mediapipe/*.cc network/*.cc)
set_source_files_properties(${vectorised} PROPERTIES COMPILE_OPTIONS
                            "-ftree-vectorize;-fno-trapping-math;-fno-math-errno")
