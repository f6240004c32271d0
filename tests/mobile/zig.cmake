# What the stand-ins for the NDK and Xcode share: Zig's Clang, with the libc++ and C library headers
# that Zig ships, and LLVM's tools. ZIG names the program. Zig 0.13 has LLVM 18, as NDK r27 does.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG)
find_program(CMAKE_AR llvm-ar-19 REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib-19 REQUIRED)
find_program(CMAKE_STRIP llvm-strip-19 REQUIRED)
set(stand_in ${CMAKE_BINARY_DIR}/zig)

# CMake and ccache want a compiler that is one word, so `body` goes in a shell script.
function(script_compiler language body)
  set(script ${stand_in}/clang-${language})
  file(CONFIGURE OUTPUT ${script} @ONLY CONTENT "#!/bin/sh\n${body}")
  file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(CMAKE_${language}_COMPILER ${script} PARENT_SCOPE)
endfunction()

set(CMAKE_FIND_ROOT_PATH ${stand_in})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
