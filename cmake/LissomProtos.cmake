# Functions for targets that hold calculators. find_package(lissom) provides them too.

# lissom_add_protos(<target> [ROOT <folder>] [PROTOS <file>...] [INSTALL_DIR <folder>])
#
# Compiles .proto files into <target>: those listed, or else all under ROOT, which defaults to the
# current folder. ROOT/a/b.proto is imported as "a/b.proto" and included as "a/b.pb.h". Imports are
# looked for in the target's include folders, so linking a target makes its protos importable.
# With INSTALL_DIR, the protos and their headers are installed there.
function(lissom_add_protos target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT;INSTALL_DIR" "PROTOS")
  get_filename_component(root "${arg_ROOT}" ABSOLUTE)
  if(NOT arg_PROTOS)
    file(GLOB_RECURSE arg_PROTOS CONFIGURE_DEPENDS "${root}/*.proto")
  endif()
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}_protos")
  file(MAKE_DIRECTORY "${out}")
  set(imports "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>>")
  foreach(proto IN LISTS arg_PROTOS)
    get_filename_component(proto "${proto}" ABSOLUTE)
    file(RELATIVE_PATH name "${root}" "${proto}")
    string(REGEX REPLACE "\\.proto$" ".pb" stem "${out}/${name}")
    add_custom_command(OUTPUT "${stem}.cc" "${stem}.h"
      COMMAND protobuf::protoc "--cpp_out=${out}" "-I${root}" "-I$<JOIN:${imports},;-I>" "${proto}"
      DEPENDS "${proto}" COMMENT "Compiling ${name}" COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${stem}.cc" "${stem}.h")
    set_source_files_properties("${stem}.cc" PROPERTIES COMPILE_OPTIONS -w)
    if(arg_INSTALL_DIR)
      get_filename_component(folder "${name}" DIRECTORY)
      install(FILES "${proto}" "${stem}.h" DESTINATION "${arg_INSTALL_DIR}/${folder}")
    endif()
  endforeach()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${root}>")
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
  if(arg_INSTALL_DIR)
    target_include_directories(${target} SYSTEM PUBLIC "$<INSTALL_INTERFACE:${arg_INSTALL_DIR}>")
  endif()
endfunction()

# lissom_keep_registrations(<static library>)
#
# Configs name calculators and option messages, but no code does, so a linker would leave them out
# of a program. This makes whatever links the library take all of it.
function(lissom_keep_registrations target)
  set(archive "$<TARGET_FILE:$<TARGET_NAME:${target}>>")
  if(APPLE)
    target_link_options(${target} INTERFACE "-Wl,-force_load,${archive}")
  else()
    target_link_options(${target} INTERFACE "-Wl,--whole-archive,${archive},--no-whole-archive")
  endif()
endfunction()
