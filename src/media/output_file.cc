#include "media/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>

#include "media/files.h"

namespace lissom::media {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

std::pair<uint64_t, uint64_t> Identity(const struct stat& info) {
  return {info.st_dev, info.st_ino};
}

// "-" stands for `stream`.
std::optional<struct stat> StatusOf(const std::string& path, int stream) {
  struct stat info = {};
  const int code = path == kStandardStream ? fstat(stream, &info) : stat(path.c_str(), &info);
  return code == 0 ? std::optional(info) : std::nullopt;
}

// The absolute name of the file that opening `path` would write, which need not exist.
std::string FollowLinks(fs::path path) {
  std::error_code error;
  path = fs::absolute(path, error);
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

}  // namespace

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (is_file()) unlink(staged_path_.c_str());
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

Status OutputFile::Failure() const {
  return SystemError().WithContext("cannot write {}",
                                   path_ == kStandardStream ? "to standard output" : path_.c_str());
}

Status OutputFile::Stage(const std::string& target) {
  struct stat existing = {};
  replaces_ = stat(target.c_str(), &existing) == 0;
  if (replaces_ ? access(target.c_str(), W_OK) != 0 : errno != ENOENT) return Failure();

  const std::string prefix =
      fs::path(target).replace_filename(".lissom-" + std::to_string(getpid()) + "-");
  std::string staged;
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    staged = prefix + std::to_string(attempt);
    descriptor_ = open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       replaces_ ? existing.st_mode & 0777 : 0666);
    if (descriptor_ < 0 && errno != EEXIST) return Failure();
  }
  if (replaces_) fchmod(descriptor_, existing.st_mode & 0777);  // Whatever the umask.
  staged_path_ = std::move(staged);
  target_path_ = target;
  return OkStatus();
}

Status OutputFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // The parent process made the pipe non-blocking.
      pollfd request = {descriptor_, POLLOUT, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      return Failure();
    }
  }
  return OkStatus();
}

int64_t OutputFile::Seek(int64_t offset, int whence) { return lseek(descriptor_, offset, whence); }

Status OutputFile::Close() {
  // Without the sync, a power cut could lose both the old file and the new.
  if (replaces_ && fsync(descriptor_) != 0) return Failure();
  return close(std::exchange(descriptor_, -1)) == 0 ? OkStatus() : Failure();
}

Status OutputFile::Commit(std::span<const std::unique_ptr<OutputFile>> files) {
  for (const auto& file : files) {
    if (file != nullptr) LISSOM_TRY(file->Close());
  }
  for (const auto& file : files) {
    if (file == nullptr || !file->is_file()) continue;
    if (std::rename(file->staged_path_.c_str(), file->target_path_.c_str()) != 0) {
      return file->Failure();
    }
    file->staged_path_.clear();
  }
  return OkStatus();
}

void OutputGuard::AddInput(const std::string& path) {
  if (const auto info = StatusOf(path, STDIN_FILENO)) inputs_.emplace(Identity(*info), path);
}

Status OutputGuard::CheckNotInput(const std::string& output) const {
  const auto info = StatusOf(output, STDOUT_FILENO);
  if (!info || !S_ISREG(info->st_mode)) return OkStatus();
  const auto input = inputs_.find(Identity(*info));
  LISSOM_ENSURE(input == inputs_.end(), "the output {} would overwrite the input {}", output,
                input->second);
  return OkStatus();
}

Result<std::unique_ptr<OutputFile>> OutputGuard::Open(const std::string& path) {
  LISSOM_ENSURE(!path.empty(), "the name of an output is empty");
  LISSOM_TRY(CheckNotInput(path));
  const auto info = StatusOf(path, STDOUT_FILENO);
  const auto standard = StatusOf(std::string(kStandardStream), STDOUT_FILENO);
  const bool is_file = !info || S_ISREG(info->st_mode);
  // Under another name, such as /dev/stdout, it must keep its position and its append mode.
  const bool is_standard =
      path == kStandardStream ||
      (info && standard && !S_ISCHR(info->st_mode) && Identity(*info) == Identity(*standard));

  const std::string target = is_standard ? std::string(kStandardStream) : FollowLinks(path);
  if (is_file || is_standard) {
    LISSOM_ENSURE(targets_.insert(target).second, "two outputs would both be written to {}",
                  is_standard ? "standard output" : path.c_str());
  }

  std::unique_ptr<OutputFile> file(new OutputFile(path));
  if (is_file && !is_standard) {
    LISSOM_TRY(file->Stage(target));
    return file;
  }
  file->descriptor_ = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  if (file->descriptor_ < 0) return file->Failure();
  return file;
}

Status Print(std::string_view text) {
  LISSOM_ASSIGN(const auto output, OutputGuard().Open(std::string(kStandardStream)));
  return output->Write(text);
}

}  // namespace lissom::media
