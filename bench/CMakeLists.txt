add_library(bench_fma_peak MODULE fma_peak.cc)
lissom_configure(bench_fma_peak)
target_include_directories(bench_fma_peak PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_fma_peak PRIVATE lissom::simd)
