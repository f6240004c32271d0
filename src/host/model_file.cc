#include "lissom/host/model_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace lissom {
namespace {

Status LastError() {
  const StatusCode code = errno == ENOENT ? StatusCode::kNotFound : StatusCode::kIoError;
  return Status(code, "{}", std::generic_category().message(errno));
}

Result<ModelFile> Map(int descriptor) {
  struct stat info = {};
  if (descriptor < 0 || fstat(descriptor, &info) != 0) return LastError();
  LISSOM_ENSURE(S_ISREG(info.st_mode), "not a regular file");
  LISSOM_ENSURE(info.st_size > 0, "the file is empty");
  const auto size = static_cast<size_t>(info.st_size);
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return LastError();
  std::shared_ptr<void> mapping(address, [size](void* mapped) { munmap(mapped, size); });
  return ModelFile::Borrow({static_cast<const uint8_t*>(address), size}, std::move(mapping));
}

}  // namespace

Result<ModelFile> ModelFile::Open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  Result<ModelFile> file = Map(descriptor);
  if (descriptor >= 0) close(descriptor);
  if (!file.ok()) return file.status().WithContext("{}", path);
  return file;
}

Result<ModelFile> ModelFile::Copy(Bytes bytes) {
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= Model::kAlignment);
  const std::shared_ptr<uint8_t[]> copy(new (std::nothrow) uint8_t[bytes.size()]);
  if (copy == nullptr) return ResourceExhausted("out of memory for {} bytes", bytes.size());
  CopyBytes(copy.get(), bytes.data(), bytes.size());
  LISSOM_ASSIGN(const Model model, Model::Verify({copy.get(), bytes.size()}));
  return ModelFile(model, copy);
}

Result<ModelFile> ModelFile::Borrow(Bytes bytes, std::shared_ptr<const void> owner) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % Model::kAlignment != 0) return Copy(bytes);
  LISSOM_ASSIGN(const Model model, Model::Verify(bytes));
  return ModelFile(model, std::move(owner));
}

}  // namespace lissom
