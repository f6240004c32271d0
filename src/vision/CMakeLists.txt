lissom_layer(vision USES lissom::base PRIVATE_USES lissom::simd)
# Without errno, a square root is one instruction.
target_compile_options(lissom_vision PRIVATE -fno-math-errno)
