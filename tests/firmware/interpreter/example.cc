// Sends the documented example one model after another, each as a length and the bytes. Writes its
// prediction for every input, or logs why there is none.

#include "board.h"
#include "firmware_interpreter.h"

int main() {
  alignas(4) static uint8_t file[1 << 15];
  SineModel model;
  for (uint32_t bytes = 0; BoardRead(&bytes, sizeof(bytes)) != 0;) {
    BoardRead(file, bytes);
    BoardPrint(model.Load({file, bytes}).c_str());
    BoardPrint("\n");
    for (int x = INT8_MIN; x <= INT8_MAX; ++x) {
      if (const auto y = model.Predict(static_cast<int8_t>(x)); y.ok()) BoardWrite(&*y, 1);
    }
  }
  return 0;
}
