# Stands in for Xcode: Clang's own Darwin driver and LLD, on an SDK that is made of macOS's C headers
# and libc++'s. It has no system libraries to link with, so their symbols stay undefined.
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 REQUIRED)
find_program(lipo llvm-lipo-19 REQUIRED)
file(REAL_PATH ${lipo} lipo)
cmake_path(GET lipo PARENT_PATH llvm)
execute_process(COMMAND ${ZIG} env OUTPUT_VARIABLE settings COMMAND_ERROR_IS_FATAL ANY)
string(JSON shipped GET "${settings}" lib_dir)

# CMake tells the platform from the SDK's name.
if(CMAKE_OSX_SYSROOT MATCHES "^iphone")
  string(REPLACE iphoneos iPhoneOS name ${CMAKE_OSX_SYSROOT})
  string(REPLACE iphonesimulator iPhoneSimulator name ${name})
  set(CMAKE_OSX_SYSROOT ${stand_in}/${name}.sdk CACHE PATH "" FORCE)
  file(MAKE_DIRECTORY ${CMAKE_OSX_SYSROOT}/usr)
  file(CREATE_LINK ${shipped}/libc/include/any-macos-any ${CMAKE_OSX_SYSROOT}/usr/include SYMBOLIC)
endif()
file(MAKE_DIRECTORY ${stand_in}/bin)
file(CREATE_LINK ${lipo} ${stand_in}/bin/lipo SYMBOLIC)

# Without a __config_site, libc++ refuses what the deployment target lacks, as Apple's does.
set(body [=[
exec '@ZIG@' clang --target=arm64-apple-darwin -Qunused-arguments -B '@stand_in@/bin' -B '@llvm@' \
  @headers@ -isystem '@shipped@/include' -fuse-ld=lld -nostdlib -undefined dynamic_lookup "$@"
]=])
set(headers "")
script_compiler(C "${body}")
set(headers "--driver-mode=g++ -nostdinc++ -isystem '${shipped}/libcxx/include' \
-D_LIBCPP_ABI_VERSION=1 -D_LIBCPP_ABI_NAMESPACE=__1 -D_LIBCPP_PSTL_CPU_BACKEND_SERIAL \
-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE")
script_compiler(CXX "${body}")
