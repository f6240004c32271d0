#include "cli/generated_folder.h"

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <sstream>
#include <vector>

#include "media/files.h"
#include "media/output_file.h"
#include "ops/control/fingerprint.h"

namespace lissom::cli {
namespace {

namespace fs = std::filesystem;

constexpr char kListName[] = ".lissom-files";
// Before the name on the list's first line. Each other line is a checksum and a path.
constexpr std::string_view kListStart = "Written by lissom compile for ";

// The same for either kind of line ending, since version control may change them.
std::string Checksum(const std::string& text) {
  std::string key = "text" + text;
  std::erase(key, '\r');
  return std::to_string(ops::Fingerprint64(key));
}

// Nothing if no file is there. Anything else that cannot be read counts as the user's.
Result<std::optional<std::string>> ReadIfPresent(const fs::path& path) {
  std::error_code error;
  const fs::file_type type = fs::symlink_status(path, error).type();
  if (type == fs::file_type::not_found) return std::optional<std::string>();
  if (error) return IoError("{}: {}", path.string(), error.message());
  LISSOM_ENSURE(type == fs::file_type::regular, "{} is in the way, and is not a plain file",
                path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file) return media::SystemError().WithContext("{}", path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

// The checksums, by path, of what was last written to the folder.
Result<std::map<std::string, std::string>> ReadList(const fs::path& folder,
                                                    const std::string& name) {
  std::map<std::string, std::string> checksums;
  LISSOM_ASSIGN(std::optional<std::string> text, ReadIfPresent(folder / kListName));
  if (!text) return checksums;
  std::erase(*text, '\r');
  std::istringstream lines(*text);
  std::string first;
  std::getline(lines, first);
  LISSOM_ENSURE(first.starts_with(kListStart), "{} is in the way", (folder / kListName).string());
  LISSOM_ENSURE(first.substr(kListStart.size()) == name,
                "{} holds the model '{}'; give that --name to replace it, or choose another folder",
                folder.string(), first.substr(kListStart.size()));
  for (std::string checksum, path; lines >> checksum >> path;) {
    if (fs::path(path).is_relative() && path.find("..") == std::string::npos) {
      checksums[path] = checksum;
    }
  }
  return checksums;
}

// Takes with it the folders that it leaves empty.
void RemoveIfUnchanged(const fs::path& folder, fs::path path, const std::string& checksum) {
  const Result<std::optional<std::string>> text = ReadIfPresent(folder / path);
  if (!text.ok() || !*text || Checksum(**text) != checksum) return;
  std::error_code error;
  for (fs::remove(folder / path, error); path.has_parent_path() && !error;) {
    path = path.parent_path();
    if (fs::is_symlink(folder / path, error)) return;
    fs::remove(folder / path, error);
  }
}

}  // namespace

Status WriteGeneratedFolder(const std::string& folder, const std::string& name,
                            const std::map<std::string, std::string>& files) {
  LISSOM_ENSURE(!folder.empty() && folder != media::kStandardStream, "the output must be a folder");
  const fs::path root = folder;
  LISSOM_ASSIGN(auto earlier, ReadList(root, name));
  std::string list = std::string(kListStart) + name + "\n";
  std::vector<std::pair<fs::path, const std::string*>> changed;
  for (const auto& [path, text] : files) {
    list += Checksum(text) + " " + path + "\n";
    const auto entry = earlier.extract(path);
    LISSOM_ASSIGN(const std::optional<std::string> present, ReadIfPresent(root / path));
    if (present && Checksum(*present) == Checksum(text)) continue;
    LISSOM_ENSURE(!present || (entry && entry.mapped() == Checksum(*present)),
                  "{} {}; move it away, or choose another folder", (root / path).string(),
                  entry ? "has been edited since it was generated"
                        : "exists, and was not written by lissom compile");
    changed.emplace_back(root / path, &text);
  }
  changed.emplace_back(root / kListName, &list);

  media::OutputGuard guard;
  std::vector<std::unique_ptr<media::OutputFile>> outputs;
  for (const auto& [path, text] : changed) {
    LISSOM_TRY(media::MakeFolder(path.parent_path().string()));
    LISSOM_ASSIGN(auto output, guard.Open(path.string()));
    LISSOM_TRY(output->Write(*text));
    outputs.push_back(std::move(output));
  }
  LISSOM_TRY(media::OutputFile::Commit(outputs));
  for (const auto& [path, checksum] : earlier) RemoveIfUnchanged(root, path, checksum);
  return OkStatus();
}

}  // namespace lissom::cli
