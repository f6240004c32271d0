// Firmware for one model, around the lines that `lissom inspect` printed for it.

#include "drive.h"

namespace {

alignas(lissom::Model::kAlignment) const uint8_t kModel[] = {
#include "model.inc"
};

#ifdef TFLITE_NAMES
TfLiteStatus Run() {
#include "inspected.inc"
  tflite::MicroInterpreter interpreter(tflite::GetModel(kModel), resolver, arena, sizeof(arena));
  TF_LITE_ENSURE_STATUS(interpreter.AllocateTensors());
  return Drive(interpreter);
}
int Code(TfLiteStatus status) { return status; }
#else
lissom::Status Run() {
#include "inspected.inc"
  lissom::ArenaInterpreter interpreter(arena);
  LISSOM_TRY(interpreter.Start(kModel, resolver));
  return Drive(interpreter);
}
int Code(const lissom::Status& status) { return static_cast<int>(status.code()); }
#endif

}  // namespace

int main() { return Code(Run()); }
