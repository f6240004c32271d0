lissom_layer(cpu USES lissom::runtime PRIVATE_USES hwy::hwy Threads::Threads)
