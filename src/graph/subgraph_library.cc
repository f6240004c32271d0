#include "graph/subgraph_library.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "graph/config_text.h"
#include "graph/errors.h"
#include "graph/registry.h"
#include "lissom/graph/status_macros.h"

namespace lissom::graph {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxEntriesUnderRoot = 500'000;

std::string CamelCase(const std::string& snake_case) {
  std::string name;
  bool starts_word = true;
  for (const char c : snake_case) {
    if (c != '_') name += starts_word ? absl::ascii_toupper(c) : c;
    starts_word = c == '_';
  }
  return name;
}

absl::StatusOr<std::string> ChooseFile(const std::string& type, std::vector<std::string> paths) {
  // MediaPipe's tree has files that declare another's type, and CPU and GPU files of one type.
  const auto avoid = [&](const auto& is_worse) {
    if (!std::ranges::all_of(paths, is_worse)) std::erase_if(paths, is_worse);
  };
  avoid([&](const std::string& path) { return CamelCase(fs::path(path).stem()) != type; });
  avoid([](const std::string& path) { return path.ends_with("_gpu.pbtxt"); });
  std::ranges::sort(paths);
  MP_ASSIGN_OR_RETURN(const std::string first, ReadConfigFile(paths[0]));
  for (size_t i = 1; i < paths.size(); ++i) {
    MP_ASSIGN_OR_RETURN(const std::string other, ReadConfigFile(paths[i]));
    if (other != first) {
      return Invalid("subgraph ", Quoted(type), " is defined by both ", paths[0], " and ", paths[i],
                     "; give the folder of the one to use as an earlier root");
    }
  }
  return paths[0];
}

}  // namespace

absl::Status SubgraphLibrary::Add(const GraphFile& file) {
  const std::string type = Unqualified(file.config.type());
  if (type.empty()) return Invalid(file.name, ": a subgraph needs a `type`");
  if (files_.emplace(type, file).second) return absl::OkStatus();
  return absl::AlreadyExistsError("subgraph " + Quoted(type) + " was already added");
}

absl::StatusOr<SubgraphLibrary::RootIndex> SubgraphLibrary::Scan(const std::string& root) {
  RootIndex index;
  std::error_code error;
  if (!fs::is_directory(root, error)) return index;
  int count = 0;
  fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (++count > kMaxEntriesUnderRoot) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "root ", root, " holds more than ", kMaxEntriesUnderRoot, " files; give a smaller one"));
    }
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (path.extension() == ".pbtxt" && entry->is_regular_file(ignored)) {
      // A file that cannot be read is listed by its name, and so is reported only if it is needed.
      const std::string type = Unqualified(FindConfigType(ReadConfigFile(path).value_or("")));
      if (!type.empty()) index.declared[type].push_back(path);
      index.named[CamelCase(path.stem())].push_back(path);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), "searching root " + root);
  return index;
}

absl::StatusOr<const GraphFile*> SubgraphLibrary::Find(const std::string& type, bool by_file_name) {
  if (const auto known = files_.find(type); known != files_.end()) return &known->second;
  for (size_t i = 0; i < roots_.size(); ++i) {
    if (i == indices_.size()) {
      MP_ASSIGN_OR_RETURN(RootIndex index, Scan(roots_[i]));
      indices_.push_back(std::move(index));
    }
    const PathsByType& paths = by_file_name ? indices_[i].named : indices_[i].declared;
    const auto found = paths.find(type);
    if (found == paths.end()) continue;
    MP_ASSIGN_OR_RETURN(const std::string path, ChooseFile(type, found->second));
    MP_ASSIGN_OR_RETURN(GraphFile file, LoadGraphFile(path));
    paths_loaded_.push_back(path);
    return &files_.emplace(type, std::move(file)).first->second;
  }
  return nullptr;
}

std::vector<std::string> SubgraphLibrary::Types() const {
  std::vector<std::string> types;
  types.reserve(files_.size());
  for (const auto& [type, file] : files_) types.push_back(type);
  for (const RootIndex& index : indices_) {
    for (const auto& [type, paths] : index.declared) types.push_back(type);
  }
  return types;
}

}  // namespace lissom::graph
