# The headers that follow from others: the op ids, and one-line headers at the other paths that
# clients include.
set(builtin_list ${PROJECT_SOURCE_DIR}/include/lissom/format/builtin_ops.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtin_list})
file(STRINGS ${builtin_list} builtins REGEX "^LISSOM_BUILTIN")
list(TRANSFORM builtins REPLACE "^LISSOM_BUILTIN\\(k([A-Za-z0-9]+), .*, ([0-9]+)\\)$"
     "kTfLiteBuiltin\\1 = \\2," OUTPUT_VARIABLE enumerators)
list(JOIN enumerators "\n  " enumerators)
configure_file(builtin_ops.h.in ${LISSOM_GENERATED_DIR}/tensorflow/lite/builtin_ops.h @ONLY)

function(forward_header from to)
  file(CONFIGURE OUTPUT ${LISSOM_GENERATED_DIR}/${from} CONTENT "#include \"${to}\"\n")
endfunction()

set(header_root ${PROJECT_SOURCE_DIR}/include/tensorflow/lite)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${header_root} ${header_root}/*.h)
foreach(header IN LISTS headers ITEMS builtin_ops.h)
  forward_header(tflite/${header} tensorflow/lite/${header})
  if(header MATCHES "^core/(.*)")
    forward_header(tensorflow/lite/${CMAKE_MATCH_1} tensorflow/lite/${header})
    forward_header(tflite/${CMAKE_MATCH_1} tensorflow/lite/${header})
  endif()
endforeach()
foreach(header lite/core/async/c/types.h compiler/mlir/lite/core/c/tflite_types.h)
  forward_header(tensorflow/${header} tensorflow/lite/core/c/c_api_types.h)
endforeach()
