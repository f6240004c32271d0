option(LISSOM_BUILD_FUZZER "Build the model fuzzer (needs Clang)" OFF)
if(NOT LISSOM_BUILD_FUZZER)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "LISSOM_BUILD_FUZZER needs Clang, which provides libFuzzer")
endif()

# Only the layers that a model reaches report coverage. Other programs still link: the sanitizer's
# runtime has empty coverage hooks.
foreach(layer base format ops runtime passes cpu)
  if(TARGET lissom_${layer})
    target_compile_options(lissom_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endforeach()
# Tracing each comparison would slow the kernels that the other tests spend their time in.
target_compile_options(lissom_cpu PRIVATE -fno-sanitize-coverage=trace-cmp)

add_executable(model_fuzzer model_fuzzer.cc)
lissom_configure(model_fuzzer)
target_link_libraries(model_fuzzer PRIVATE lissom::host Threads::Threads)
target_link_options(model_fuzzer PRIVATE -fsanitize=fuzzer)
