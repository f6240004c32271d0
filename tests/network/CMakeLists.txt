lissom_test(network USES lissom::ops)
