lissom_test(control USES lissom::host)
