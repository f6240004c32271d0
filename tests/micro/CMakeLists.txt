lissom_test(micro USES lissom::host lissom::micro)
