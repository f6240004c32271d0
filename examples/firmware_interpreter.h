// Firmware's use of the interpreter: loads a model that predicts sin(x), and can swap it for
// another. docs/firmware-interpreter.md quotes it, and the tests run it on the emulated board.
#pragma once

#include <optional>

#include "lissom/micro/arena_interpreter.h"
#include "lissom/micro/tuned_ops.h"

class SineModel {
 public:
  // `file` must stay in place until the next Load.
  lissom::Status Load(lissom::Bytes file) {
    lissom::OpResolver<1> resolver;
    LISSOM_TRY(resolver.Add(lissom::micro::only_int8::kFullyConnected));
    lissom::Status status = interpreter_.emplace(arena_).Start(file, resolver);
    if (!status.ok()) interpreter_.reset();
    return status;
  }

  lissom::Result<int8_t> Predict(int8_t x) {
    LISSOM_ENSURE(interpreter_ && interpreter_->input_count() == 1 &&
                      interpreter_->output_count() == 1 && interpreter_->input(0).bytes == 1 &&
                      interpreter_->output(0).bytes == 1,
                  "no model from one byte to one byte is loaded");
    *interpreter_->input(0).as<int8_t>() = x;
    LISSOM_TRY(interpreter_->Invoke());
    return *interpreter_->output(0).as<int8_t>();
  }

 private:
  alignas(8) uint8_t arena_[2048] = {};
  std::optional<lissom::ArenaInterpreter> interpreter_;
};
