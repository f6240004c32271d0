#include "ops/int8/softmax.h"

namespace lissom::ops::int8 {

void Softmax(const SoftmaxLayer& layer, const int8_t* input, int8_t* output) {
  for (int32_t first = 0; first < layer.elements; first += layer.depth) {
    ByteSoftmaxRun(layer.exp, std::span(input + first, static_cast<size_t>(layer.depth)),
                   output + first);
  }
}

}  // namespace lissom::ops::int8
