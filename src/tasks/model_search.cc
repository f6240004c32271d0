#include "lissom/tasks/model_search.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

namespace lissom {

const char* tasks_internal::package_model_dir = nullptr;

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> SearchFolders() {
  if (const char* chosen = std::getenv("LISSOM_MODEL_DIR"); chosen != nullptr && *chosen != '\0') {
    return {chosen};
  }
  std::vector<fs::path> folders;
  const auto add_prefix_of = [&](const char* binary) {
    std::error_code error;
    const fs::path resolved = fs::canonical(binary, error);
    if (error) return;
    const fs::path folder = resolved.parent_path().parent_path() / LISSOM_MODEL_FOLDER;
    if (folders.empty() || folders.back() != folder) folders.push_back(folder);
  };
  // For a program, dladdr gives the name that it was started by, which need not be a path.
  Dl_info binary = {};
  if (dladdr(static_cast<const void*>(&tasks_internal::package_model_dir), &binary) != 0 &&
      fs::path(binary.dli_fname).has_parent_path()) {
    add_prefix_of(binary.dli_fname);
  }
  add_prefix_of("/proc/self/exe");
  if (tasks_internal::package_model_dir != nullptr) {
    folders.emplace_back(tasks_internal::package_model_dir);
  }
  folders.emplace_back(LISSOM_BUILD_MODEL_DIR);
  folders.push_back(fs::path(LISSOM_PREFIX) / LISSOM_MODEL_FOLDER);
  return folders;
}

}  // namespace

Result<std::string> FindModel(std::string_view name) {
  Status missing = NotFound("cannot find the model {}; looked in", name);
  for (const fs::path& folder : SearchFolders()) {
    std::error_code error;
    if (fs::exists(folder / name, error)) return (folder / name).string();
    missing.Append(" '{}'", folder.native());
  }
  missing.Append(". Run `make setup`, or set LISSOM_MODEL_DIR to the folder that holds it");
  return missing;
}

}  // namespace lissom
