lissom_test(format USES lissom::host)
