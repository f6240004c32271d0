if(NOT LISSOM_BUILD_GPU OR CMAKE_CROSSCOMPILING)
  return()
endif()
# Only this program links them, to play the part of an application.
lissom_test(gpu USES lissom::host lissom::simd EGL GLESv2)
target_sources(gpu_test PRIVATE ../cpu/random_graph.cc)
# More threads would only wait on each other, at these sizes.
set_tests_properties(gpu PROPERTIES ENVIRONMENT "LP_NUM_THREADS=1;LISSOM_GPU_CACHE=")
