#include "ops/int8/dense.h"

#include <algorithm>

#include "ops/int8/dots.h"

namespace lissom::ops::int8 {

void Dense(const DenseLayer& layer, const int8_t* input, int8_t* output) {
  constexpr int32_t kBlock = 16;
  for (int32_t first = 0, count = 0; first < layer.units; first += count) {
    count = std::min(kBlock, layer.units - first);
    uint32_t sums[kBlock];
    // Written out because the smallest C libraries' memset goes byte by byte.
#pragma GCC unroll 16
    for (volatile uint32_t& sum : sums) sum = 0;
    AddDots(input, layer.input_zero_point, layer.weights.data() + first * layer.depth, layer.depth,
            layer.depth, count, sums);
    layer.output.Finish(sums, first, count, output + first);
  }
  layer.output.limits.Apply(output, output + layer.units);
}

void DenseAccumulate(const DenseLayer& layer, const int8_t* input, IndexRange part, int32_t* sums) {
  AddDots(input, layer.input_zero_point, layer.weights.data() + part.begin, layer.depth,
          part.size(), layer.units, reinterpret_cast<uint32_t*>(sums));
}

void DenseFinish(const DenseLayer& layer, const int32_t* sums, int8_t* output) {
  layer.output.Finish(reinterpret_cast<const uint32_t*>(sums), 0, layer.units, output);
  layer.output.limits.Apply(output, output + layer.units);
}

}  // namespace lissom::ops::int8
