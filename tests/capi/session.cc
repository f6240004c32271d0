#include "session.h"

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "support/paths.h"

namespace lissom::testing {

Session::Session(std::vector<uint8_t> file, const Configure& configure) : file_(std::move(file)) {
  TfLiteModel* model = TfLiteModelCreate(file_.data(), file_.size());
  EXPECT_NE(model, nullptr);
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  const auto record = [](void* errors, const char* format, va_list args) {
    char text[4096];
    std::vsnprintf(text, sizeof(text), format, args);
    static_cast<std::string*>(errors)->append(text).append("\n");
  };
  TfLiteInterpreterOptionsSetErrorReporter(options, record, &errors_);
  if (configure) configure(options);
  interpreter_ = TfLiteInterpreterCreate(model, options);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
}

TfLiteStatus Session::Resize(const Ints& shape, int index) const {
  return TfLiteInterpreterResizeInputTensor(get(), index, shape.data(), std::ssize(shape));
}

Floats Session::Run(const Floats& values) const {
  const bool ran = Resize({static_cast<int>(values.size())}) == kTfLiteOk &&
                   Allocate() == kTfLiteOk && Write(input(), values) == kTfLiteOk &&
                   Invoke() == kTfLiteOk;
  return ran ? FloatsOf(output()) : Floats();
}

::testing::AssertionResult Session::Reported(const std::string& text) const {
  return ::testing::AssertionResult(errors_.find(text) != std::string::npos)
         << "the errors are: " << errors_;
}

Floats FloatsOf(const TfLiteTensor* tensor) {
  Floats values(TfLiteTensorByteSize(tensor) / sizeof(float));
  EXPECT_EQ(TfLiteTensorCopyToBuffer(tensor, values.data(), values.size() * sizeof(float)),
            kTfLiteOk);
  return values;
}

Ints IntsOf(const TfLiteIntArray* array) { return {array->data, array->data + array->size}; }

TfLiteIntArray* NewIntArray(const Ints& values) {
  TfLiteIntArray* array = TfLiteIntArrayCreate(std::ssize(values));
  std::ranges::copy(values, array->data);
  return array;
}

std::vector<uint8_t> FaceModel() {
  std::ifstream stream(ModelPath("face_landmark.tflite"), std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

GraphSpec NegatingGraph() {
  GraphSpec graph;
  graph.outputs = {graph.AddNode(BuiltinOp::kNeg, {graph.AddInput({2})})};
  return graph;
}

}  // namespace lissom::testing
