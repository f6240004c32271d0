#include "backends/gles/gl/program_store.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace lissom::gles {
namespace {

std::vector<int32_t> BinaryFormats(const Api& gl) {
  int32_t count = 0;
  gl.GetIntegerv(kNumProgramBinaryFormats, &count);
  std::vector<int32_t> formats(std::max(count, 0));
  if (!formats.empty()) gl.GetIntegerv(kProgramBinaryFormats, formats.data());
  return formats;
}

}  // namespace

Result<Name> ProgramStore::Acquire(const std::string& source) {
  auto found = programs_.find(source);
  if (found == programs_.end()) {
    LISSOM_ASSIGN(const Name program, Build(source));
    found = programs_.insert({source, {program}}).first;
  }
  ++found->second.users;
  return found->second.program;
}

void ProgramStore::Release(Name program) {
  const auto found = std::ranges::find_if(
      programs_, [&](const auto& entry) { return entry.second.program == program; });
  if (--found->second.users != 0) return;
  // GL keeps a deleted program for as long as it is current.
  int32_t current = 0;
  gl_.GetIntegerv(kCurrentProgram, &current);
  if (static_cast<Name>(current) == program) gl_.UseProgram(0);
  gl_.DeleteProgram(program);
  programs_.erase(found);
}

Result<Name> ProgramStore::Build(const std::string& source) {
  if (!disk_.enabled() || BinaryFormats(gl_).empty()) return Compile(source);
  // Two GPUs keep separate files, while a new driver replaces the old one's.
  const std::string name = driver_.vendor + '\n' + driver_.renderer + '\n' + source;
  if (const std::optional<std::string> binary = disk_.Load(name, driver_.version)) {
    if (const Name program = FromBinary(*binary); program != 0) {
      ++counters_.programs_from_disk;
      return program;
    }
  }
  LISSOM_ASSIGN(const Name program, Compile(source));
  if (const std::string binary = ToBinary(program); !binary.empty()) {
    disk_.Store(name, driver_.version, binary);
  }
  return program;
}

Result<Name> ProgramStore::Compile(const std::string& source) {
  const Name shader = gl_.CreateShader(kComputeShader);
  if (shader == 0) return Unsupported("the GPU driver could not create a compute shader");
  const char* const text = source.c_str();
  gl_.ShaderSource(shader, 1, &text, nullptr);
  gl_.CompileShader(shader);
  const Name program = gl_.CreateProgram();
  gl_.AttachShader(program, shader);
  gl_.ProgramParameteri(program, kProgramBinaryRetrievableHint, 1);
  gl_.LinkProgram(program);

  Status status;
  if (!IsLinked(program)) {
    char log[1024] = "";
    int32_t compiled = 0;
    gl_.GetShaderiv(shader, kCompileStatus, &compiled);
    if (compiled == 0) gl_.GetShaderInfoLog(shader, sizeof(log), nullptr, log);
    if (compiled != 0) gl_.GetProgramInfoLog(program, sizeof(log), nullptr, log);
    status = Unsupported("{} refused a shader: {}", driver_.renderer, log);
  }
  gl_.DetachShader(program, shader);
  gl_.DeleteShader(shader);
  if (!status.ok()) {
    gl_.DeleteProgram(program);
    return status;
  }
  ++counters_.programs_compiled;
  return program;
}

Name ProgramStore::FromBinary(std::string_view binary) const {
  int32_t format = 0;
  if (binary.size() <= sizeof(format)) return 0;
  std::memcpy(&format, binary.data(), sizeof(format));
  binary.remove_prefix(sizeof(format));
  // An unknown format would raise a GL error in what may be the caller's context.
  if (std::ranges::count(BinaryFormats(gl_), format) == 0) return 0;
  const Name program = gl_.CreateProgram();
  gl_.ProgramBinary(program, format, binary.data(), static_cast<int32_t>(binary.size()));
  if (IsLinked(program)) return program;
  gl_.DeleteProgram(program);
  return 0;
}

std::string ProgramStore::ToBinary(Name program) const {
  int32_t capacity = 0;
  gl_.GetProgramiv(program, kProgramBinaryLength, &capacity);
  if (capacity <= 0) return "";
  Enum format = 0;
  int32_t size = 0;
  std::string binary(sizeof(format) + capacity, '\0');
  gl_.GetProgramBinary(program, capacity, &size, &format, &binary[sizeof(format)]);
  std::memcpy(binary.data(), &format, sizeof(format));
  binary.resize(size > 0 ? sizeof(format) + size : 0);
  return binary;
}

bool ProgramStore::IsLinked(Name program) const {
  int32_t linked = 0;
  gl_.GetProgramiv(program, kLinkStatus, &linked);
  return linked != 0;
}

}  // namespace lissom::gles
