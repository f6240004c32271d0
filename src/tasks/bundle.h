#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "lissom/tasks/face_landmarker.h"

namespace lissom {

// A .task file, which is a zip archive. Errors name the bundle, and the entry if there is one.
class Bundle {
 public:
  static constexpr uint64_t kMaxEntryBytes = uint64_t{1} << 28;

  struct Entry {
    std::string name;  // For messages: "<entry> in <bundle>".
    Bytes bytes;
    std::shared_ptr<const void> owner;
  };

  // Bytes in `source` must outlive the bundle, but not its entries.
  static Result<std::unique_ptr<Bundle>> Open(const BundleSource& source);
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;
  ~Bundle();

  // Unpacks an entry and checks its CRC.
  Result<Entry> Read(const char* entry);

 private:
  Bundle() = default;

  std::string name_;
  [[maybe_unused]] void* archive_ = nullptr;
};

}  // namespace lissom
