lissom_test(codegen USES lissom::codegen)
