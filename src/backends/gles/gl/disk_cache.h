#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lissom::gles {

// Files in one folder, each holding a value, its whole key and a checksum. Processes may share it.
// Nothing here fails: what cannot be read is a miss, and what cannot be written is not kept.
class DiskCache {
 public:
  // Past this, the oldest files are removed.
  static constexpr int64_t kMaxBytes = int64_t{64} << 20;

  // See GpuOptions::cache_directory.
  explicit DiskCache(const std::optional<std::string>& directory = std::nullopt);

  bool enabled() const { return !directory_.empty(); }
  // `name`, of 4 bytes or more, chooses the file. An entry stored under another `version` is stale,
  // and gets replaced.
  std::optional<std::string> Load(std::string_view name, std::string_view version) const;
  void Store(std::string_view name, std::string_view version, std::string_view value);

 private:
  std::string PathOf(std::string_view name) const;
  void Prune() const;

  std::string directory_;
  bool has_stored_ = false;
};

}  // namespace lissom::gles
