// Plots a model of the sine function, compiled with `--name sine`.

#include <math.h>

#include "board.h"
#include "sine.h"

static float Predict(float x) {
  *sine_input_0() = (int8_t)(lroundf(x / SINE_INPUT_0_SCALE) + SINE_INPUT_0_ZERO_POINT);
  if (sine_invoke() != 0) return NAN;
  return (*sine_output_0() - SINE_OUTPUT_0_ZERO_POINT) * SINE_OUTPUT_0_SCALE;
}

int main(void) {
  for (int step = 0; step <= 8; ++step) {
    const float y = Predict(0.78F * step);
    if (isnan(y)) {
      BoardPrint(sine_error());
      return 1;
    }
    for (long column = lroundf(12 * (y + 1)); column > 0; --column) BoardPrint(" ");
    BoardPrint("*\n");
  }
  return 0;
}
