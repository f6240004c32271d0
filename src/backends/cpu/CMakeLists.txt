lissom_layer(cpu USES lissom::runtime PRIVATE_USES lissom::simd Threads::Threads)
