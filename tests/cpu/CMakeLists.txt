lissom_test(cpu USES lissom::host lissom::simd)
