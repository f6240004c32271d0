#include "tasks/bundle.h"

#ifdef LISSOM_BUNDLES
#include <unistd.h>
#include <unzip.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <new>
#endif

namespace lissom {

#ifdef LISSOM_BUNDLES
namespace {

// Bytes in memory, as a file for minizip.
struct MemoryFile {
  Bytes bytes;
  uint64_t position = 0;

  static unzFile OpenArchive(Bytes bytes) {
    zlib_filefunc64_def functions = {};
    functions.zopen64_file = [](void*, const void* path, int) -> void* {
      return new (std::nothrow) MemoryFile{*static_cast<const Bytes*>(path)};
    };
    functions.zread_file = [](void*, void* file, void* buffer, uLong size) {
      return static_cast<MemoryFile*>(file)->Read(static_cast<uint8_t*>(buffer), size);
    };
    functions.ztell64_file = [](void*, void* file) -> ZPOS64_T {
      return static_cast<MemoryFile*>(file)->position;
    };
    functions.zseek64_file = [](void*, void* file, ZPOS64_T offset, int origin) -> long {
      return static_cast<MemoryFile*>(file)->Seek(offset, origin) ? 0 : -1;
    };
    functions.zclose_file = [](void*, void* file) {
      delete static_cast<MemoryFile*>(file);
      return 0;
    };
    functions.zerror_file = [](void*, void*) { return 0; };
    return unzOpen2_64(&bytes, &functions);
  }

  uLong Read(uint8_t* buffer, uint64_t size) {
    size = std::min(size, bytes.size() - position);
    std::ranges::copy(bytes.subspan(position, size), buffer);
    position += size;
    return size;
  }

  bool Seek(uint64_t offset, int origin) {
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += bytes.size();
    if (offset > bytes.size()) return false;
    position = offset;
    return true;
  }
};

// Opening a named pipe would wait for a writer, and minizip gives no reason for a failure.
Status CheckIsReadableFile(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status file = std::filesystem::status(path, error);
  if (file.type() == std::filesystem::file_type::not_found) return NotFound("{}", error.message());
  if (error) return IoError("{}", error.message());
  LISSOM_ENSURE(is_regular_file(file), "not a regular file");
  if (access(path.c_str(), R_OK) != 0) return IoError("{}", std::generic_category().message(errno));
  return OkStatus();
}

}  // namespace

Result<std::unique_ptr<Bundle>> Bundle::Open(const BundleSource& source) {
  std::unique_ptr<Bundle> bundle(new Bundle);
  if (const auto* path = std::get_if<std::string>(&source)) {
    LISSOM_TRY(CheckIsReadableFile(*path).WithContext("cannot load the bundle: {}", *path));
    bundle->name_ = *path;
    bundle->archive_ = unzOpen64(path->c_str());
  } else {
    bundle->name_ = "the bundle in memory";
    bundle->archive_ = MemoryFile::OpenArchive(std::get<Bytes>(source));
  }
  LISSOM_ENSURE(bundle->archive_ != nullptr,
                "{} is not a .task bundle, or is damaged: it has no zip directory", bundle->name_);
  return bundle;
}

Bundle::~Bundle() {
  if (archive_ != nullptr) unzClose(archive_);
}

Result<Bundle::Entry> Bundle::Read(const char* entry) {
  constexpr int kCaseSensitive = 1;
  const int located = unzLocateFile(archive_, entry, kCaseSensitive);
  if (located == UNZ_END_OF_LIST_OF_FILE) return NotFound("{} has no entry {}", name_, entry);
  unz_file_info64 info = {};
  LISSOM_ENSURE(located == UNZ_OK && unzGetCurrentFileInfo64(archive_, &info, nullptr, 0, nullptr,
                                                             0, nullptr, 0) == UNZ_OK,
                "{} is damaged: its zip directory cannot be read", name_);

  const std::string name = std::string(entry) + " in " + name_;
  const uint64_t size = info.uncompressed_size;
  if (size > kMaxEntryBytes) {
    return ResourceExhausted("{} has {} bytes, and the limit is {}", name, size, kMaxEntryBytes);
  }
  constexpr uLong kEncrypted = 1;
  if ((info.flag & kEncrypted) != 0 ||
      (info.compression_method != 0 && info.compression_method != Z_DEFLATED)) {
    return Unsupported("{} is encrypted, or neither stored nor deflated", name);
  }
  const std::shared_ptr<uint8_t[]> data(new (std::nothrow) uint8_t[size]);
  if (data == nullptr) return ResourceExhausted("out of memory for {}", name);
  const bool is_whole = unzOpenCurrentFile(archive_) == UNZ_OK &&
                        unzReadCurrentFile(archive_, data.get(), size) == static_cast<int>(size);
  const bool crc_matches = unzCloseCurrentFile(archive_) != UNZ_CRCERROR;
  LISSOM_ENSURE(is_whole && crc_matches, "{} is damaged: {}", name,
                is_whole ? "its checksum is wrong" : "it cannot be unpacked");
  return Entry{name, {data.get(), static_cast<size_t>(size)}, data};
}

#else

Result<std::unique_ptr<Bundle>> Bundle::Open(const BundleSource&) {
  return Unsupported("this build reads no .task bundles; configure it with -DLISSOM_BUNDLES=ON");
}
Bundle::~Bundle() = default;
Result<Bundle::Entry> Bundle::Read(const char* entry) {
  return Unsupported("cannot read {} in {}", entry, name_);
}

#endif

}  // namespace lissom
