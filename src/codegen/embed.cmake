# cmake -DLIST=<file of "path|location" lines> -DOUTPUT=<source> -P embed.cmake
#
# Writes the definition of LibraryFiles().
file(STRINGS ${LIST} entries ENCODING UTF-8)
file(WRITE ${OUTPUT} [[
#include "codegen/library.h"

std::span<const lissom::codegen::SourceFile> lissom::codegen::LibraryFiles() {
  using namespace std::string_view_literals;
  static constexpr SourceFile kFiles[] = {
]])
foreach(entry IN LISTS entries)
  string(REGEX MATCH "^([^|]+)\\|(.+)$" _ "${entry}")
  file(READ ${CMAKE_MATCH_2} text)
  file(APPEND ${OUTPUT} "{\"${CMAKE_MATCH_1}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(APPEND ${OUTPUT} "  };\n  return kFiles;\n}\n")
