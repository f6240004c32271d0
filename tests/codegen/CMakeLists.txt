if(TARGET lissom::codegen)
  lissom_test(codegen USES lissom::codegen)
endif()
