# What the stand-ins for the NDK and Xcode share: Zig's Clang, with the libc++ and C library headers
# that Zig ships, and LLVM's tools. ZIG names the program.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG)
find_program(CMAKE_AR llvm-ar-19 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-19 REQUIRED)
find_program(CMAKE_STRIP llvm-strip-19 REQUIRED)

# CMake and ccache want a compiler that is one word.
function(zig_compiler language command flags)
  set(script ${CMAKE_BINARY_DIR}/zig/${command})
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [=[#!/bin/sh
# Zig knows most linker options only after -Wl, and lacks -Bsymbolic-functions.
prefix=
for word; do
  shift
  case $word in
    -Xlinker) prefix=-Wl, && continue ;;
    -Bsymbolic-functions) word=-Bsymbolic ;;
  esac
  set -- "$@" "$prefix$word"
  prefix=
done
exec '@ZIG@' @command@ @flags@ -g0 "$@"
]=])
  file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(CMAKE_${language}_COMPILER ${script} PARENT_SCOPE)
endfunction()

set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/zig)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
