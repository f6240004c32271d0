lissom_layer(cpu USES lissom::runtime PRIVATE_USES lissom::passes lissom::simd Threads::Threads)
