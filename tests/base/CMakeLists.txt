lissom_test(base USES lissom::base)
