include_guard()

# Links a shared library for C callers: it exports only what exports.map in the current folder
# names, keeps no unused code, and has the 16 KB segments that Android requires.
function(lissom_link_c_library target)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                      LINKER:--as-needed LINKER:-z,max-page-size=16384)
  # Its calls to its own functions must not reach another copy of TensorFlow Lite in the process.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # A sanitizer's runtime comes from the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
endfunction()
