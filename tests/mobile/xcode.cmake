# Stands in for Xcode: compiles for the preset's iOS platform, on arm64 only, against macOS's C
# headers. There are no system libraries to link with, so their symbols stay undefined.
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
set(IOS_SDK "${CMAKE_OSX_SYSROOT}" CACHE STRING "")
set(IOS_VERSION "${CMAKE_OSX_DEPLOYMENT_TARGET}" CACHE STRING "")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES IOS_SDK IOS_VERSION)
foreach(setting SYSROOT ARCHITECTURES DEPLOYMENT_TARGET)
  set(CMAKE_OSX_${setting} "" CACHE STRING "" FORCE)
endforeach()
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19 REQUIRED)

set(triple arm64-apple-ios${IOS_VERSION})
if(IOS_SDK STREQUAL iphonesimulator)
  string(APPEND triple -simulator)
endif()
set(flags "-target aarch64-macos -mcpu=apple_a7 -Xclang -triple -Xclang ${triple}")
# Makes libc++ refuse what that release of iOS lacks.
set(availability _LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS)
zig_compiler(C cc "${flags}")
zig_compiler(CXX c++ "${flags} -U${availability} -D${availability}=1")

# Zig's own linker has no -exported_symbols_list.
set(CMAKE_CXX_CREATE_SHARED_LIBRARY
    "clang-19 --target=${triple} -fuse-ld=lld -nostdlib -dynamiclib -undefined dynamic_lookup \
<LINK_FLAGS> -install_name <TARGET_INSTALLNAME_DIR><TARGET_SONAME> -o <TARGET> <OBJECTS>" )
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/zig/rules.cmake CONTENT
     "set(CMAKE_CXX_CREATE_SHARED_LIBRARY \"${CMAKE_CXX_CREATE_SHARED_LIBRARY}\")\n")
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX ${CMAKE_BINARY_DIR}/zig/rules.cmake)
