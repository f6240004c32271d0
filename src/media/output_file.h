// Outputs that never replace an input, and never replace anything with less than a whole result.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "lissom/base/result.h"

namespace lissom::media {

// A file is written under a hidden name beside its own, and renamed by Commit; one that is
// destroyed first leaves nothing behind. Pipes, devices and standard output are written directly.
class OutputFile {
 public:
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  // As the user gave it.
  const std::string& path() const { return path_; }
  // Only files can seek.
  bool is_file() const { return !staged_path_.empty(); }
  bool is_terminal() const;

  // Unbuffered. Errors name the file.
  Status Write(std::string_view bytes);
  // As lseek.
  int64_t Seek(int64_t offset, int whence);

  // Puts all of `files` in place, once every one of them is known to be written. Skips nulls.
  static Status Commit(std::span<const std::unique_ptr<OutputFile>> files);

 private:
  friend class OutputGuard;
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  Status Stage(const std::string& target);
  Status Close();
  Status Failure() const;

  const std::string path_;
  std::string target_path_;  // With links followed.
  std::string staged_path_;
  bool replaces_ = false;
  int descriptor_ = -1;
};

// Opens the outputs of one run.
class OutputGuard {
 public:
  // Protects the file under all its names from outputs that are opened or checked later.
  void AddInput(const std::string& path);
  Status CheckNotInput(const std::string& output) const;
  // Fails if `path` is an input, an earlier output, or cannot be written. "-" is standard output.
  Result<std::unique_ptr<OutputFile>> Open(const std::string& path);

 private:
  std::map<std::pair<uint64_t, uint64_t>, std::string> inputs_;  // By device and inode.
  std::set<std::string> targets_;
};

// Writes `text` to standard output.
Status Print(std::string_view text);

}  // namespace lissom::media
