#pragma once

#include <map>
#include <string>

#include "backends/gles/gl/disk_cache.h"
#include "lissom/backends/gles/context.h"

namespace lissom::gles {

// The programs of one context, which must be current, with one GL object for each text.
class ProgramStore {
 public:
  ProgramStore(const Api& gl, const Driver& driver, Counters& counters)
      : gl_(gl), driver_(driver), counters_(counters) {}

  void set_disk_cache(DiskCache cache) { disk_ = std::move(cache); }

  Result<Name> Acquire(const std::string& source);
  void Release(Name program);

 private:
  struct Entry {
    Name program = 0;
    int users = 0;
  };

  Result<Name> Build(const std::string& source);
  Result<Name> Compile(const std::string& source);
  // A binary is its format, then the driver's bytes. Zero and empty stand for failure.
  Name FromBinary(std::string_view binary) const;
  std::string ToBinary(Name program) const;
  bool IsLinked(Name program) const;

  const Api& gl_;
  const Driver& driver_;
  Counters& counters_;
  DiskCache disk_;
  std::map<std::string, Entry> programs_;
};

}  // namespace lissom::gles
