lissom_test(int8 USES lissom::ops)
