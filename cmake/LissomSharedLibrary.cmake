include_guard()

# Links a shared library for C callers: it exports only what exports.map in the current folder
# names, keeps no unused code, and has the 16 KB segments that Android requires.
function(lissom_link_c_library target)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  if(APPLE)
    lissom_link_apple_library(${target} ${exports})
    return()
  endif()
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                      LINKER:--as-needed LINKER:-z,max-page-size=16384)
  # Its calls to its own functions must not reach another copy of TensorFlow Lite in the process.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # A sanitizer's runtime comes from the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
endfunction()

# Apple's linker takes the same patterns one to a line, each after an underscore.
function(lissom_link_apple_library target exports)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exports})
  file(STRINGS ${exports} globals REGEX "global:")
  string(REGEX REPLACE ".*global:" "" globals "${globals}")
  string(REGEX MATCHALL "[A-Za-z0-9_*]+" patterns "${globals}")
  list(JOIN patterns "\n_" patterns)
  set(list ${CMAKE_CURRENT_BINARY_DIR}/exports.txt)
  file(CONFIGURE OUTPUT ${list} CONTENT "_${patterns}\n")
  target_link_options(${target} PRIVATE LINKER:-exported_symbols_list,${list} LINKER:-dead_strip)
endfunction()
