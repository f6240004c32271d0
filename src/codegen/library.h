// Lissom's own sources, which are built into the program so that it can copy out the ones that a
// compiled model needs.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "lissom/ops/op.h"

namespace lissom::codegen {

struct SourceFile {
  std::string_view path;  // As an #include names it.
  std::string_view text;
};

// Defined in a file that embed.cmake writes.
std::span<const SourceFile> LibraryFiles();
const SourceFile* FindLibraryFile(std::string_view path);

struct OpSource {
  std::string_view path;
  std::string_view symbol;
};

// Where an op of the catalogue is defined.
Result<OpSource> FindOpSource(const Op& op);

// `roots`, the files that they include, and the sources that implement those headers.
std::set<std::string> WithDependencies(const std::set<std::string>& roots);

}  // namespace lissom::codegen
