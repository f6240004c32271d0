// A program in the manner of TFLite Micro's examples, with only its names: static objects made in
// setup() and used in loop(). It turns frames of audio into features and a word's scores.

#include <algorithm>

#include "board.h"
#include "lissom/micro/tflite_micro.h"

namespace {

alignas(16) const unsigned char kFrontEnd[] = {
#include "front_end.inc"
};
alignas(16) const unsigned char kSpeech[] = {
#include "speech.inc"
};

// The size that TFLite Micro's example gives each of them.
constexpr int kArenaSize = 28584;
alignas(16) uint8_t arena[kArenaSize];

tflite::MicroInterpreter* front_end = nullptr;
tflite::MicroInterpreter* speech = nullptr;

TfLiteStatus RegisterOps(tflite::MicroMutableOpResolver<21>& ops) {
  for (const TfLiteStatus status :
       {ops.AddReshape(),
        ops.AddCast(),
        ops.AddStridedSlice(),
        ops.AddConcatenation(),
        ops.AddMul(),
        ops.AddAdd(),
        ops.AddDiv(),
        ops.AddMinimum(),
        ops.AddMaximum(),
        ops.AddWindow(),
        ops.AddFftAutoScale(),
        ops.AddRfft(),
        ops.AddEnergy(),
        ops.AddFilterBank(),
        ops.AddFilterBankSquareRoot(),
        ops.AddFilterBankSpectralSubtraction(),
        ops.AddPCAN(),
        ops.AddFilterBankLog(),
        ops.AddFullyConnected(),
        ops.AddDepthwiseConv2D(tflite::Register_DEPTHWISE_CONV_2D_INT8()),
        ops.AddSoftmax(tflite::Register_SOFTMAX_INT8())}) {
    TF_LITE_ENSURE_STATUS(status);
  }
  return kTfLiteOk;
}

TfLiteStatus setup() {
  tflite::InitializeTarget();
  const tflite::Model* model = tflite::GetModel(kSpeech);
  if (model->version() != TFLITE_SCHEMA_VERSION) return kTfLiteError;
  static tflite::MicroMutableOpResolver<21> resolver;
  TF_LITE_ENSURE_STATUS(RegisterOps(resolver));
  tflite::MicroAllocator* allocator = tflite::MicroAllocator::Create(arena, kArenaSize);
  static tflite::MicroInterpreter first(tflite::GetModel(kFrontEnd), resolver, allocator);
  static tflite::MicroInterpreter second(model, resolver, allocator);
  front_end = &first;
  speech = &second;
  TF_LITE_ENSURE_STATUS(front_end->AllocateTensors());
  return speech->AllocateTensors();
}

TfLiteStatus loop() {
  TF_LITE_ENSURE_STATUS(front_end->Reset());
  TfLiteTensor* audio = front_end->input(0);
  TfLiteTensor* features = speech->input(0);
  const int count = features->dims->data[features->dims->size - 1];
  for (int8_t* next = features->data.int8; next != features->data.int8 + count;) {
    if (BoardRead(audio->data.i16, audio->bytes) == 0) return kTfLiteError;
    TF_LITE_ENSURE_STATUS(front_end->Invoke());
    const TfLiteTensor* frame = front_end->output(0);
    next = std::copy_n(tflite::GetTensorData<int8_t>(frame), frame->bytes, next);
  }
  BoardWrite(features->data.int8, features->bytes);
  TF_LITE_ENSURE_STATUS(speech->Invoke());
  BoardWrite(speech->typed_output_tensor<int8_t>(0), speech->output(0)->bytes);
  return kTfLiteOk;
}

}  // namespace

// Firmware never exits, so the destructors of static objects need not be noted.
extern "C" int __aeabi_atexit(void*, void (*)(void*), void*) { return 0; }
void* __dso_handle = nullptr;

int main() {
  TF_LITE_ENSURE_STATUS(setup());
  while (loop() == kTfLiteOk) {
  }
  return 0;
}
