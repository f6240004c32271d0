// Runs a model that was compiled with `--name model`. Standard input holds commands: 'r' resets,
// and 'i' is followed by the inputs of one inference, whose outputs go to standard output.
#include <stdio.h>

#include "model.h"

int main(void) {
  for (int command; (command = getchar()) != EOF;) {
    if (command == 'r') {
      model_reset();
      continue;
    }
    for (int i = 0; i < MODEL_INPUT_COUNT; ++i) {
      if (fread(model_input(i), 1, model_input_bytes(i), stdin) != model_input_bytes(i)) return 2;
    }
    if (model_invoke() != 0) {
      fputs(model_error(), stderr);
      return 1;
    }
    for (int i = 0; i < MODEL_OUTPUT_COUNT; ++i) {
      fwrite(model_output(i), 1, model_output_bytes(i), stdout);
    }
  }
  return 0;
}
