#include "backends/gles/gl/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "ops/control/fingerprint.h"

namespace lissom::gles {
namespace {

constexpr std::string_view kPrefix = "lissom-program-";
constexpr size_t kDigestSize = 16;

std::string Digest(std::string_view bytes) {
  char text[kDigestSize + 1];
  std::snprintf(text, sizeof(text), "%016llx",
                static_cast<unsigned long long>(ops::Fingerprint64(bytes)));
  return text;
}

// A file is the digest of the rest, this, and the value.
std::string Key(std::string_view name, std::string_view version) {
  return std::string(version).append(1, '\0').append(name).append(1, '\0');
}

std::string DefaultDirectory() {
  if (const char* chosen = std::getenv("LISSOM_GPU_CACHE")) return chosen;
#ifndef __ANDROID__
  // The XDG specification has relative paths ignored.
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return std::string(cache) + "/lissom/gpu";
  const char* const home = std::getenv("HOME");
  if (home != nullptr && home[0] == '/') return std::string(home) + "/.cache/lissom/gpu";
#endif
  return "";
}

// Drivers trust a program's binary, so another user's file is never used.
bool IsOwnFile(const struct stat& file) {
  return S_ISREG(file.st_mode) && file.st_uid == geteuid();
}

}  // namespace

DiskCache::DiskCache(const std::optional<std::string>& directory)
    : directory_(directory ? *directory : DefaultDirectory()) {}

std::string DiskCache::PathOf(std::string_view name) const {
  return (directory_ + '/').append(kPrefix) + Digest(name);
}

std::optional<std::string> DiskCache::Load(std::string_view name, std::string_view version) const {
  const int file = open(PathOf(name).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  std::string bytes;
  struct stat facts = {};
  if (fstat(file, &facts) == 0 && IsOwnFile(facts) && facts.st_size <= kMaxBytes) {
    bytes.resize(static_cast<size_t>(facts.st_size));
    if (read(file, bytes.data(), bytes.size()) != facts.st_size) bytes.clear();
  }
  close(file);
  if (bytes.size() < kDigestSize) return std::nullopt;
  const std::string_view rest = std::string_view(bytes).substr(kDigestSize);
  const std::string key = Key(name, version);
  if (!rest.starts_with(key) || !bytes.starts_with(Digest(rest))) return std::nullopt;
  return std::string(rest.substr(key.size()));
}

void DiskCache::Store(std::string_view name, std::string_view version, std::string_view value) {
  if (!has_stored_) {
    has_stored_ = true;
    for (size_t end = 0; end != std::string::npos;) {
      end = directory_.find('/', end + 1);
      mkdir(directory_.substr(0, end).c_str(), S_IRWXU);
    }
    Prune();
  }
  std::string bytes = Key(name, version).append(value);
  bytes.insert(0, Digest(bytes));
  // Renaming shows readers the whole file or none of it.
  const std::string path = PathOf(name);
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(file) != 0 || !written || rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

void DiskCache::Prune() const {
  DIR* const folder = opendir(directory_.c_str());
  if (folder == nullptr) return;
  std::multimap<int64_t, std::pair<std::string, int64_t>> by_age;
  int64_t total = 0;
  while (const dirent* entry = readdir(folder)) {
    struct stat facts = {};
    if (std::string_view(entry->d_name).starts_with(kPrefix) &&
        fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
        IsOwnFile(facts)) {
      by_age.insert({facts.st_mtime, {entry->d_name, facts.st_size}});
      total += facts.st_size;
    }
  }
  for (const auto& [time, file] : by_age) {
    if (total <= kMaxBytes) break;
    unlinkat(dirfd(folder), file.first.c_str(), 0);
    total -= file.second;
  }
  closedir(folder);
}

}  // namespace lissom::gles
