// Runs an interpreter on the board: once for each set of inputs that is left to read.
#pragma once

#include "board.h"
#include "lissom/micro/arena_interpreter.h"
#include "lissom/micro/tflite_micro.h"

inline lissom::Status Drive(lissom::ArenaInterpreter& interpreter) {
  while (true) {
    for (int index = 0; index < interpreter.input_count(); ++index) {
      const lissom::Tensor& input = interpreter.input(index);
      if (BoardRead(input.data, input.bytes) != input.bytes) return lissom::OkStatus();
    }
    BOARD_COUNT(LISSOM_TRY(interpreter.Invoke()));
    for (int index = 0; index < interpreter.output_count(); ++index) {
      BoardWrite(interpreter.output(index).data, interpreter.output(index).bytes);
    }
  }
}

inline TfLiteStatus Drive(tflite::MicroInterpreter& interpreter) {
  while (true) {
    for (size_t index = 0; index < interpreter.inputs_size(); ++index) {
      const TfLiteTensor* input = interpreter.input(index);
      if (BoardRead(input->data.raw, input->bytes) != input->bytes) return kTfLiteOk;
    }
    BOARD_COUNT(TF_LITE_ENSURE_STATUS(interpreter.Invoke()));
    for (size_t index = 0; index < interpreter.outputs_size(); ++index) {
      BoardWrite(interpreter.output(index)->data.raw, interpreter.output(index)->bytes);
    }
  }
}
