lissom_layer(host USES lissom::cpu lissom::gles)
if(NOT LISSOM_BUILD_GPU)
  target_compile_definitions(lissom_host PRIVATE LISSOM_NO_GPU)
endif()
