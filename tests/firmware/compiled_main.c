// Runs a model compiled with `--name model` until the input ends, and counts each inference.

#include "board.h"
#include "model.h"

int main(void) {
  for (;;) {
    for (int i = 0; i < MODEL_INPUT_COUNT; ++i) {
      if (BoardRead(model_input(i), model_input_bytes(i)) != model_input_bytes(i)) return 0;
    }
    int status;
    BOARD_COUNT(status = model_invoke());
    if (status != 0) {
      BoardPrint(model_error());
      return 1;
    }
    for (int i = 0; i < MODEL_OUTPUT_COUNT; ++i) BoardWrite(model_output(i), model_output_bytes(i));
  }
}
