// Runs a model on inputs of zeros, and prints the size of each output.
//
//   cc run_model.c $(pkg-config --cflags --libs tensorflowlite_c) -o run_model
//   ./run_model face_landmark_with_attention.tflite

#include <stdio.h>
#include <tensorflow/lite/c/c_api.h>

static void PrintError(void* stream, const char* format, va_list args) {
  vfprintf(stream, format, args);
  fputc('\n', stream);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODEL\n", argv[0]);
    return 2;
  }
  TfLiteModel* model = TfLiteModelCreateFromFileWithErrorReporter(argv[1], PrintError, stderr);
  if (model == NULL) return 1;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetErrorReporter(options, PrintError, stderr);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);

  // An app calls TfLiteTensorCopyFromBuffer on each input between these two steps.
  const bool ran = TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk &&
                   TfLiteInterpreterInvoke(interpreter) == kTfLiteOk;
  for (int index = 0; ran && index < TfLiteInterpreterGetOutputTensorCount(interpreter); ++index) {
    const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, index);
    int values = 1;
    for (int axis = 0; axis < TfLiteTensorNumDims(output); ++axis) {
      values *= TfLiteTensorDim(output, axis);
    }
    printf("%s: %d values\n", TfLiteTensorName(output), values);
  }
  TfLiteInterpreterDelete(interpreter);
  return ran ? 0 : 1;
}
