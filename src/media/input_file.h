#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lissom/base/result.h"

namespace lissom::media {

// A file or a pipe to read. Errors do not repeat the name.
class InputFile {
 public:
  // `path` is a name and nothing else, except that "-" is standard input.
  static Result<std::shared_ptr<InputFile>> Open(const std::string& path);
  InputFile(const InputFile&) = delete;
  ~InputFile();

  // The first bytes: enough to tell the format, and not empty.
  std::string_view head() const { return head_; }
  // Nothing for a pipe.
  std::optional<int64_t> size() const { return size_; }

  // Returns the number of bytes read, which is 0 at the end, or -1 with `errno` set. A pipe must be
  // read in order; it gives ECANCELED after Cancel or an interrupt.
  int64_t ReadAt(int64_t offset, std::span<char> buffer);
  Result<std::string> ReadAll(int64_t max_bytes);
  // Safe from any thread.
  void Cancel() { cancelled_ = true; }

 private:
  explicit InputFile(int descriptor) : descriptor_(descriptor) {}
  Status ReadHead();
  // Appends to `bytes` until the file ends or there are `limit` of them.
  Status Extend(std::string& bytes, size_t limit);

  const int descriptor_;
  std::optional<int64_t> size_;
  std::string head_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lissom::media
