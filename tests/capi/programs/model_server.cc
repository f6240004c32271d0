// Serves the C API over standard input and output, so that the Python tests can drive a library
// built for another processor. tests/python/support/emulated.py is the client.
//
// A request is "create", "run" or "delete", an interpreter's id and the arguments. The first two
// are answered with an error message, empty on success, and "run" then with the outputs. All of it
// is 64-bit numbers, and lists and strings that follow their length.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow/lite/c/c_api.h"

namespace {

int64_t ReadNumber() {
  int64_t number = 0;
  if (std::fread(&number, sizeof(number), 1, stdin) != 1) std::exit(0);
  return number;
}

std::string ReadBytes() {
  std::string bytes(ReadNumber(), '\0');
  if (std::fread(bytes.data(), 1, bytes.size(), stdin) != bytes.size()) std::exit(1);
  return bytes;
}

void WriteNumber(int64_t number) { std::fwrite(&number, sizeof(number), 1, stdout); }

void WriteBytes(std::string_view bytes) {
  WriteNumber(static_cast<int64_t>(bytes.size()));
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}

struct Session {
  std::string file;
  std::unique_ptr<TfLiteInterpreter, decltype(&TfLiteInterpreterDelete)> interpreter{
      nullptr, TfLiteInterpreterDelete};
};

bool Create(Session& session) {
  session.file = ReadBytes();
  setenv("LISSOM_CPU_BACKEND", ReadNumber() != 0 ? "1" : "0", 1);
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetNumThreads(options, static_cast<int32_t>(ReadNumber()));
  TfLiteModel* model = TfLiteModelCreate(session.file.data(), session.file.size());
  if (model != nullptr) session.interpreter.reset(TfLiteInterpreterCreate(model, options));
  TfLiteModelDelete(model);
  TfLiteInterpreterOptionsDelete(options);
  return session.interpreter != nullptr;
}

bool Run(TfLiteInterpreter* interpreter) {
  std::vector<std::string> inputs(ReadNumber());
  bool ok = true;
  for (int index = 0; index < std::ssize(inputs); ++index) {
    std::vector<int> shape(ReadNumber());
    for (int& size : shape) size = static_cast<int>(ReadNumber());
    inputs[index] = ReadBytes();
    ok = ok && TfLiteInterpreterResizeInputTensor(interpreter, index, shape.data(),
                                                  static_cast<int>(shape.size())) == kTfLiteOk;
  }
  ok = ok && TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk;
  for (int index = 0; ok && index < std::ssize(inputs); ++index) {
    ok = TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, index),
                                    inputs[index].data(), inputs[index].size()) == kTfLiteOk;
  }
  return ok && TfLiteInterpreterInvoke(interpreter) == kTfLiteOk;
}

void WriteOutputs(const TfLiteInterpreter* interpreter) {
  WriteNumber(TfLiteInterpreterGetOutputTensorCount(interpreter));
  for (int index = 0; index < TfLiteInterpreterGetOutputTensorCount(interpreter); ++index) {
    const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, index);
    WriteNumber(TfLiteTensorType(output));
    WriteNumber(TfLiteTensorNumDims(output));
    for (int axis = 0; axis < TfLiteTensorNumDims(output); ++axis) {
      WriteNumber(TfLiteTensorDim(output, axis));
    }
    WriteBytes({static_cast<const char*>(TfLiteTensorData(output)), TfLiteTensorByteSize(output)});
  }
}

}  // namespace

int main() {
  std::map<int64_t, Session> sessions;
  for (;;) {
    const std::string request = ReadBytes();
    const int64_t id = ReadNumber();
    if (request == "delete") {
      sessions.erase(id);
      continue;
    }
    Session& session = sessions[id];
    const bool ok = request == "create" ? Create(session) : Run(session.interpreter.get());
    WriteBytes(ok ? "" : LissomLastError());
    if (ok && request == "run") WriteOutputs(session.interpreter.get());
    std::fflush(stdout);
  }
}
