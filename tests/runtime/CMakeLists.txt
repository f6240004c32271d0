lissom_test(runtime USES lissom::host lissom::micro)
