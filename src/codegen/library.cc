#include "codegen/library.h"

#include <algorithm>
#include <map>
#include <vector>

#include "codegen/text.h"
#include "lissom/ops/catalog.h"

namespace lissom::codegen {
namespace {

// With its last slash.
std::string_view FolderOf(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }
std::string_view StemOf(std::string_view path) { return path.substr(0, path.rfind('.')); }

// Calls `visit` with what lies between each `before` and the next `after`.
void ForEachBetween(std::string_view text, std::string_view before, char after, auto visit) {
  for (size_t at = text.find(before); at != std::string_view::npos; at = text.find(before, at)) {
    at += before.size();
    visit(text.substr(at, text.find(after, at) - at));
  }
}

bool DefinesOps(const SourceFile& file) {
  return file.path.ends_with(".cc") && file.text.find("_OP(") != std::string_view::npos;
}

// A public header's source is not under lissom/.
const SourceFile* SourceOf(std::string_view header) {
  if (header == "lissom/format/model.h") return FindLibraryFile("codegen/device/definitions.cc");
  if (header.starts_with("lissom/")) header.remove_prefix(header.find('/') + 1);
  return FindLibraryFile(Cat(StemOf(header), ".cc"));
}

// A source with no header of its own, like lstm_real.cc, belongs to the one whose name it extends.
bool Extends(const SourceFile& part, std::string_view whole) {
  return part.path.ends_with(".cc") && part.path.starts_with(Cat(StemOf(whole), "_")) &&
         !DefinesOps(part) && FindLibraryFile(Cat(StemOf(part.path), ".h")) == nullptr;
}

std::vector<const SourceFile*> DependenciesOf(const SourceFile& file) {
  std::vector<const SourceFile*> needed;
  ForEachBetween(file.text, "include \"", '"', [&](std::string_view path) {
    needed.push_back(FindLibraryFile(path));
    needed.push_back(FindLibraryFile(Cat(FolderOf(file.path), path)));
    if (file.path.ends_with(".cc")) needed.push_back(SourceOf(path));
  });
  if (file.path.ends_with(".h")) {
    // A kernel's header needs nothing from the file of its ops; only other sources may.
    const SourceFile* source = SourceOf(file.path);
    if (source != nullptr && !DefinesOps(*source)) needed.push_back(source);
  } else {
    for (const SourceFile& part : LibraryFiles()) {
      if (Extends(part, file.path)) needed.push_back(&part);
    }
  }
  std::erase(needed, nullptr);
  return needed;
}

std::map<const Op*, OpSource> ListOpSources() {
  std::map<std::string_view, std::string_view> paths;
  for (const SourceFile& file : LibraryFiles()) {
    if (!DefinesOps(file)) continue;
    ForEachBetween(file.text, "_OP(", ',', [&](std::string_view argument) {
      paths[argument.substr(argument.find_last_of(" \n") + 1)] = file.path;
    });
  }
  std::map<const Op*, OpSource> sources;
#define LISSOM_OP(symbol) sources[&ops::symbol] = {paths[#symbol], #symbol};
#include "lissom/ops/catalog.def"
#undef LISSOM_OP
  return sources;
}

}  // namespace

const SourceFile* FindLibraryFile(std::string_view path) {
  const std::span<const SourceFile> files = LibraryFiles();
  const auto file = std::ranges::find(files, path, &SourceFile::path);
  return file != files.end() ? &*file : nullptr;
}

Result<OpSource> FindOpSource(const Op& op) {
  static const std::map<const Op*, OpSource> kSources = ListOpSources();
  const auto source = kSources.find(&op);
  if (source == kSources.end() || source->second.path.empty()) {
    return NotFound("the source of {} is not in this build", op.name());
  }
  return source->second;
}

std::set<std::string> WithDependencies(const std::set<std::string>& roots) {
  std::set<std::string> paths = roots;
  std::vector<std::string> unread(roots.begin(), roots.end());
  while (!unread.empty()) {
    const SourceFile& file = *FindLibraryFile(unread.back());
    unread.pop_back();
    for (const SourceFile* needed : DependenciesOf(file)) {
      if (paths.emplace(needed->path).second) unread.emplace_back(needed->path);
    }
  }
  return paths;
}

}  // namespace lissom::codegen
