// An interpreter for tests, driven through the C API alone.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "support/model_builder.h"
#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/c/c_api_experimental.h"
#include "tensorflow/lite/c/c_api_opaque.h"

namespace lissom::testing {

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Configure = std::function<void(TfLiteInterpreterOptions*)>;

class Session {
 public:
  // Deletes the model and the options as soon as the interpreter is made, as some clients do.
  explicit Session(std::vector<uint8_t> file, const Configure& configure = nullptr);
  explicit Session(const GraphSpec& graph, const Configure& configure = nullptr)
      : Session(BuildModel({graph}), configure) {}
  Session(const Session&) = delete;
  ~Session() { TfLiteInterpreterDelete(interpreter_); }

  TfLiteInterpreter* get() const { return interpreter_; }
  TfLiteTensor* input(int index = 0) const { return TfLiteInterpreterGetInputTensor(get(), index); }
  const TfLiteTensor* output(int index = 0) const {
    return TfLiteInterpreterGetOutputTensor(get(), index);
  }
  TfLiteStatus Resize(const Ints& shape, int index = 0) const;
  TfLiteStatus Allocate() const { return TfLiteInterpreterAllocateTensors(get()); }
  TfLiteStatus Invoke() const { return TfLiteInterpreterInvoke(get()); }
  // Makes input 0 this vector, allocates and invokes. Returns output 0, or nothing on an error.
  Floats Run(const Floats& values) const;
  ::testing::AssertionResult Reported(const std::string& text) const;

 private:
  std::vector<uint8_t> file_;
  std::string errors_;
  TfLiteInterpreter* interpreter_ = nullptr;
};

template <typename T>
TfLiteStatus Write(TfLiteTensor* tensor, const std::vector<T>& values) {
  return TfLiteTensorCopyFromBuffer(tensor, values.data(), values.size() * sizeof(T));
}

Floats FloatsOf(const TfLiteTensor* tensor);
Ints IntsOf(const TfLiteIntArray* array);
TfLiteIntArray* NewIntArray(const Ints& values);

// face_landmark.tflite, which is large enough for the CPU backend to use threads.
std::vector<uint8_t> FaceModel();
// One vector in, and the same negated out.
GraphSpec NegatingGraph();

}  // namespace lissom::testing
