#include "media/folder.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "media/files.h"
#include "media/input_file.h"
#include "media/photo.h"

namespace lissom::media {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtensions[] = {
    ".3gp", ".avi",  ".avif", ".bmp", ".flv", ".gif",  ".heic", ".heif", ".jpeg",
    ".jpg", ".m2ts", ".m4v",  ".mkv", ".mov", ".mp4",  ".mpeg", ".mpg",  ".mts",
    ".ogv", ".pgm",  ".png",  ".ppm", ".tif", ".tiff", ".webm", ".webp", ".wmv"};

bool IsMedia(const fs::directory_entry& entry) {
  std::error_code error;
  const fs::file_status status = entry.status(error);
  // A broken link with a photo's name is listed, so that it is reported.
  if (FileName(entry.path()).starts_with('.') || (!error && !fs::is_regular_file(status))) {
    return false;
  }
  if (std::ranges::count(kExtensions, Extension(entry.path())) != 0) return true;
  const auto file = InputFile::Open(entry.path());
  return file.ok() && IsPhoto((*file)->head());
}

}  // namespace

Result<std::vector<std::string>> ListMedia(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    if (IsMedia(*entry)) paths.push_back(entry->path());
  }
  if (error) return IoError("{}: {}", folder, error.message());
  if (paths.empty()) {
    return NotFound("{}: no photos or videos in this folder (subfolders are not searched)", folder);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace lissom::media
