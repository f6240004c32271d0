# Stands in for the NDK: Clang, LLD and a static libc++ as there, but over glibc, so that the
# libraries run here.
include(${CMAKE_CURRENT_LIST_DIR}/../../../zig.cmake)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ANDROID_ABI)
set(CMAKE_SYSTEM_NAME Linux)
string(REPLACE arm64-v8a aarch64 CMAKE_SYSTEM_PROCESSOR ${ANDROID_ABI})
zig_compiler(C cc "-target ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.2.31")
zig_compiler(CXX c++ "-target ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.2.31")
