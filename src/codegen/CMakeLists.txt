lissom_layer(codegen USES lissom::host)
target_compile_options(lissom_codegen PRIVATE $<$<CONFIG:Release>:-O1>)

# The sources that a compiled model may need are built into the library.
set(entries "LICENSE|${PROJECT_SOURCE_DIR}/LICENSE" "NOTICE|${PROJECT_SOURCE_DIR}/NOTICE")
macro(lissom_embed root)
  set(patterns ${ARGN})
  list(TRANSFORM patterns PREPEND ${root}/)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${root} ${patterns})
  foreach(path IN LISTS paths)
    list(APPEND entries "${path}|${root}/${path}")
  endforeach()
endmacro()
lissom_embed(${PROJECT_SOURCE_DIR}/include lissom/base/* lissom/format/* lissom/ops/*)
lissom_embed(${PROJECT_SOURCE_DIR}/src base/*.cc format/builtin_op.cc ops/*.h ops/*.cc
             codegen/device/*)
lissom_embed(${LISSOM_FLATBUFFERS_DIR} flatbuffers/*.h)
list(FILTER entries EXCLUDE REGEX "^ops/catalog.cc\\|")
foreach(path lissom/format/model_generated.h lissom/format/options_generated.h)
  list(APPEND entries "${path}|${LISSOM_GENERATED_DIR}/${path}")
endforeach()

list(JOIN entries "\n" lines)
set(list_file ${CMAKE_CURRENT_BINARY_DIR}/library_files.txt)
file(CONFIGURE OUTPUT ${list_file} CONTENT "${lines}\n")
list(TRANSFORM entries REPLACE "^[^|]+\\|" "" OUTPUT_VARIABLE locations)
add_custom_command(
  OUTPUT library_files.cc
  COMMAND ${CMAKE_COMMAND} -DLIST=${list_file} -DOUTPUT=library_files.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${list_file} ${locations} lissom_format
  COMMENT "Embedding the sources for compiled models")
target_sources(lissom_codegen PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/library_files.cc)
