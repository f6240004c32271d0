#include "media/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "media/files.h"
#include "media/interrupt.h"

namespace lissom::media {
namespace {

constexpr size_t kHeadBytes = 32;
constexpr size_t kChunkBytes = 1 << 16;
constexpr int kCancelCheckMs = 50;

}  // namespace

Result<std::shared_ptr<InputFile>> InputFile::Open(const std::string& path) {
  // O_NONBLOCK moves the wait for a named pipe's writer to ReadAt, where it can be interrupted.
  const int descriptor = path == kStandardStream
                             ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return SystemError();
  std::shared_ptr<InputFile> file(new InputFile(descriptor));
  LISSOM_TRY(file->ReadHead());
  return file;
}

InputFile::~InputFile() { close(descriptor_); }

Status InputFile::ReadHead() {
  struct stat info = {};
  if (fstat(descriptor_, &info) != 0) return SystemError();
  LISSOM_ENSURE(isatty(descriptor_) == 0, "this is a terminal, not a file");
  if (S_ISREG(info.st_mode)) size_ = info.st_size;
  std::string head;
  LISSOM_TRY(Extend(head, kHeadBytes));
  LISSOM_ENSURE(!head.empty(), "the file is empty");
  head_ = std::move(head);
  return OkStatus();
}

int64_t InputFile::ReadAt(int64_t offset, std::span<char> buffer) {
  if (size_) return pread(descriptor_, buffer.data(), buffer.size(), offset);
  if (std::cmp_less(offset, head_.size())) {
    return static_cast<int64_t>(head_.copy(buffer.data(), buffer.size(), offset));
  }
  while (!cancelled_ && InterruptSignal() == 0) {
    pollfd request = {descriptor_, POLLIN, 0};
    if (poll(&request, 1, kCancelCheckMs) > 0) {
      return read(descriptor_, buffer.data(), buffer.size());
    }
  }
  errno = ECANCELED;
  return -1;
}

Status InputFile::Extend(std::string& bytes, size_t limit) {
  while (bytes.size() < limit) {
    const size_t offset = bytes.size();
    bytes.resize(std::min(limit, offset + kChunkBytes));
    const int64_t count = ReadAt(static_cast<int64_t>(offset), std::span(bytes).subspan(offset));
    if (count < 0) return SystemError();
    bytes.resize(offset + count);
    if (count == 0) break;
  }
  return OkStatus();
}

Result<std::string> InputFile::ReadAll(int64_t max_bytes) {
  std::string bytes;
  if (size_.value_or(0) <= max_bytes) {
    bytes.reserve(size_.value_or(0) + kChunkBytes);
    LISSOM_TRY(Extend(bytes, max_bytes + 1));
    if (std::cmp_less_equal(bytes.size(), max_bytes)) return bytes;
  }
  return ResourceExhausted("the file is larger than the limit of {} MiB", max_bytes >> 20);
}

}  // namespace lissom::media
