# Stands in for the NDK. CMake and the dependencies' build files see Android, and the tools are
# Clang, LLD and a static libc++ as there. The C library is glibc, so that the results run here.
include(${CMAKE_CURRENT_LIST_DIR}/../../../zig.cmake)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ANDROID_ABI)
set(CMAKE_SYSTEM_NAME Android)
set(CMAKE_SYSTEM_VERSION 1)  # Keeps CMake from looking for an NDK.
string(REPLACE arm64-v8a aarch64 CMAKE_SYSTEM_PROCESSOR ${ANDROID_ABI})

# Android's own jni.h, from Debian's android-libnativehelper-dev, and a liblog with nothing in it.
file(WRITE ${stand_in}/lib/liblog.a "!<arch>\n")
file(CONFIGURE OUTPUT ${stand_in}/include/jni.h
     CONTENT "#include \"/usr/include/android/nativehelper/jni.h\"\n")

# Zig's run-time library, unlike the NDK's, lacks the data behind __builtin_cpu_supports.
if(ANDROID_ABI STREQUAL x86_64)
  execute_process(COMMAND x86_64-linux-gnu-gcc -print-libgcc-file-name OUTPUT_VARIABLE libgcc
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(CMAKE_CXX_STANDARD_LIBRARIES ${libgcc} CACHE STRING "" FORCE)
endif()

set(body [=[
# Zig knows most linker options only after -Wl, and files only without it. It lacks
# -Bsymbolic-functions.
prefix=
for word; do
  shift
  case $word in
    -Xlinker) prefix=-Wl, && continue ;;
    -Bsymbolic-functions) word=-Bsymbolic ;;
    -Wl,--whole-archive,*)
      word=${word#*,*,}
      set -- "$@" -Wl,--whole-archive "${word%,*}"
      word=-Wl,--no-whole-archive ;;
  esac
  set -- "$@" "$prefix$word"
  prefix=
done
exec '@ZIG@' @command@ -target @CMAKE_SYSTEM_PROCESSOR@-linux-gnu.2.31 -g0 \
  -isystem '@stand_in@/include' -L '@stand_in@/lib' "$@"
]=])
set(command cc)
script_compiler(C "${body}")
set(command c++)
script_compiler(CXX "${body}")
