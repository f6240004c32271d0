lissom_layer(simd USES lissom::base)
target_include_directories(lissom_simd SYSTEM PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/third_party>)
