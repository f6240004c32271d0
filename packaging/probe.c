// Loads a library by name as an app does, runs a model on a grey picture, and prints each output as
// one line of numbers. verify.py compiles this for the library's processor.
#include <dlfcn.h>
#include <stdio.h>

typedef void* Handle;

static Handle library;

// Calls one of the library's functions. None of its headers is needed.
#define CALL(Result, name, Parameters, ...) \
  ((Result(*) Parameters)dlsym(library, #name))(__VA_ARGS__)

static int Fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  return 1;
}

static float* ValuesOf(Handle tensor, size_t* count) {
  *count = CALL(size_t, TfLiteTensorByteSize, (Handle), tensor) / sizeof(float);
  return CALL(float*, TfLiteTensorData, (Handle), tensor);
}

int main(int argc, char** argv) {
  if (argc != 3) return Fail("usage: probe LIBRARY MODEL");
  library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return Fail(dlerror());  // NOLINT(concurrency-mt-unsafe)

  Handle model = CALL(Handle, TfLiteModelCreateFromFile, (const char*), argv[2]);
  Handle interpreter =
      model != NULL ? CALL(Handle, TfLiteInterpreterCreate, (Handle, Handle), model, NULL) : NULL;
  if (interpreter == NULL || CALL(int, TfLiteInterpreterAllocateTensors, (Handle), interpreter))
    return Fail(CALL(const char*, LissomLastError, (void)));

  size_t count = 0;
  float* values = ValuesOf(
      CALL(Handle, TfLiteInterpreterGetInputTensor, (Handle, int), interpreter, 0), &count);
  for (size_t index = 0; index < count; ++index) values[index] = 0.5F;
  if (CALL(int, TfLiteInterpreterInvoke, (Handle), interpreter))
    return Fail(CALL(const char*, LissomLastError, (void)));

  const int outputs = CALL(int, TfLiteInterpreterGetOutputTensorCount, (Handle), interpreter);
  for (int output = 0; output < outputs; ++output) {
    values = ValuesOf(
        CALL(Handle, TfLiteInterpreterGetOutputTensor, (Handle, int), interpreter, output), &count);
    for (size_t index = 0; index < count; ++index) printf("%g ", values[index]);
    printf("\n");
  }
  return 0;
}
