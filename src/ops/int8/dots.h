// Dot products of int8 inputs, less their zero point, with int8 weights. Sums wrap.
#pragma once

#include <cstdint>

namespace lissom::ops::int8 {

uint32_t Dot(const int8_t* inputs, int32_t zero_point, const int8_t* weights, int32_t depth);

// Adds to each of `rows` sums the product with a row of weights. The rows start `step` apart.
void AddDots(const int8_t* inputs, int32_t zero_point, const int8_t* weights, int32_t step,
             int32_t depth, int32_t rows, uint32_t* sums);

}  // namespace lissom::ops::int8
