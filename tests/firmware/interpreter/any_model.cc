// Firmware with every op, which is sent its model. Reads a Request, the model, and then inputs.
// Writes the outputs; a failure goes to the log.

#include <algorithm>
#include <string_view>

#include "drive.h"

namespace {

struct Request {
  uint32_t tflite_names;
  uint32_t arena_bytes;
  uint32_t model_bytes;
};

constexpr uint8_t kGuard = 0xA5;
constexpr size_t kGuardBytes = 64;
alignas(8) uint8_t memory[3 << 19];

#define LISSOM_MICRO_BUILTIN(Method, NAME, symbol) LISSOM_MICRO_CUSTOM(Method, symbol)

lissom::Status Run(lissom::Bytes model, std::span<uint8_t> arena) {
  lissom::OpResolver<256> resolver;
#define LISSOM_MICRO_CUSTOM(Method, symbol) static_cast<void>(resolver.Add(lissom::micro::symbol));
#include "lissom/micro/tflite/ops.def"
#undef LISSOM_MICRO_CUSTOM
  lissom::ArenaInterpreter interpreter(arena);
  LISSOM_TRY(interpreter.Start(model, resolver));
  return Drive(interpreter);
}

void RunWithTfliteNames(lissom::Bytes model, std::span<uint8_t> arena) {
  tflite::MicroMutableOpResolver<256> resolver;
#define LISSOM_MICRO_CUSTOM(Method, symbol) resolver.Add##Method();
#include "lissom/micro/tflite/ops.def"
  tflite::MicroInterpreter interpreter(tflite::GetModel(model.data()), resolver, arena.data(),
                                       arena.size());
  interpreter.SetModelSize(model.size());
  if (interpreter.AllocateTensors() == kTfLiteOk) Drive(interpreter);
}

}  // namespace

void DebugLog(const char* format, va_list arguments) {
  BoardPrint(std::string_view(format) == "%s" ? va_arg(arguments, const char*) : format);
}

int main() {
  Request request = {};
  BoardRead(&request, sizeof(request));
  // The model lies on a word, and no more.
  if (request.arena_bytes + request.model_bytes + kGuardBytes + 12 > sizeof(memory)) return 1;
  const std::span arena(memory, request.arena_bytes);
  const std::span guard(memory + arena.size(), kGuardBytes);
  const std::span model(memory + lissom::RoundUp(arena.size() + kGuardBytes, 8) + 4,
                        request.model_bytes);
  std::fill(arena.data(), model.data(), kGuard);
  BoardRead(model.data(), model.size());
  if (request.tflite_names != 0) {
    RunWithTfliteNames(model, arena);
  } else {
    BoardPrint(Run(model, arena).c_str());
  }
  return std::ranges::count(guard, kGuard) == kGuardBytes ? 0 : 2;
}
