lissom_test(vision USES lissom::vision lissom::simd)
