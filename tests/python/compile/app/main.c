// Feeds the output of one compiled model to another.
#include <stdio.h>
#include <string.h>

#include "largest.h"
#include "sums.h"

int main(void) {
  for (int step = 0; step < 3; ++step) {
    if (step == 2) sums_reset();
    for (int i = 0; i < SUMS_INPUT_0_ELEMENTS; ++i) sums_input_0()[i] = (float)i;
    if (sums_invoke() != 0) {
      fprintf(stderr, "%s\n", sums_error());
      return 1;
    }
    memcpy(largest_input_0(), sums_output_0(), SUMS_OUTPUT_0_BYTES);
    if (largest_invoke() != 0) return 1;
    printf("%g\n", largest_output_0()[0]);
  }
  return 0;
}
