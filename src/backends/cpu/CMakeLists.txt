lissom_layer(cpu USES lissom::runtime PRIVATE_USES lissom::passes lissom::simd Threads::Threads)

# On Arm, GCC's first scheduling pass hoists a tile's loads until its sums no longer fit in registers.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cc)
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-schedule-insns)
endif()
