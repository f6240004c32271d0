#include "media/files.h"

#include <cctype>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace lissom::media {

namespace fs = std::filesystem;

Status SystemError() {
  const int error = errno;
  return Status(error == ENOENT ? StatusCode::kNotFound : StatusCode::kIoError, "{}",
                std::generic_category().message(error));
}

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return path != kStandardStream && fs::is_directory(path, ignored);
}

Status MakeFolder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return error ? IoError("cannot create the folder {}: {}", path, error.message()) : OkStatus();
}

std::string JoinPath(const std::string& folder, const std::string& name) {
  return fs::path(folder) / name;
}

std::string FileName(const std::string& path) { return fs::path(path).filename(); }

std::string Extension(const std::string& path) {
  std::string extension = fs::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

}  // namespace lissom::media
