// The CPU backend's SIMD kernels. Each is written once, over Highway's vector width, and a Select
// function returns the one for the active target.
//
// "Padded" pixels have a stride that is a multiple of VectorInfo::granule. No kernel reads or
// writes outside the pixels that it is given.
#pragma once

#include <cstdint>
#include <optional>

#include "backends/cpu/layer.h"
#include "ops/math/quantized_arithmetic.h"

namespace lissom::cpu {

// How a panel multiplies. Inputs and weights come in 32-bit words of one, two or four values.
enum class Product : uint8_t {
  kFloat,
  kHalfWeights,  // As kFloat, with weights stored as fp16.
  kInt16Pairs,
  kHalfPairs,  // Arm only. The sums too are pairs of fp16 values.
  kByteQuads,
  kInt16Dots,  // What SelectPanelKernel makes of kInt16Pairs where one instruction does it.
};

struct VectorInfo {
  int32_t lanes = 0;          // 32-bit values in a vector; 0 when this processor has no kernels.
  int32_t granule = 0;        // The narrowest vector used: `lanes`, or half of it.
  int32_t panel_vectors = 0;  // The panel width that runs fastest.
  int32_t row_vectors = 0;    // And for one pixel: enough sums that none waits for itself.
  bool loads_half = false;    // Widens fp16 cheaply.
  bool has_byte_dot = false;  // Multiplies four bytes by four in each lane.
  bool byte_dot_is_signed = false;  // Its inputs are int8 rather than uint8.
  // The fastest product of 16-bit operands, if there is one that beats floats.
  std::optional<Product> fast_product;
};
VectorInfo ActiveVectorInfo();

// ---- Dense convolution: a panel of output channels for a list of pixels.

// How one pixel's inputs were narrowed: real = scale * (stored - zero_point).
struct PixelScale {
  float scale;
  int32_t zero_point;
};

// How to turn a narrow product's sums into floats. The arrays start at the panel's first channel.
struct Rescaling {
  const PixelScale* pixel_scales;
  int32_t pixel_scale_step;
  bool tiles_have_one_scale;
  const float* channel_scales;
  const float* bias;
  const int32_t* weight_sums;  // Byte products only, which leave the zero points in.
};

struct PanelArgs {
  // Pixel p reads `words` words at input + pixel_offsets[p] + segment_offsets[s], for each segment.
  const std::byte* input;
  const int32_t* pixel_offsets;
  const int32_t* segment_offsets;
  int32_t pixels;
  int32_t segments;
  int32_t words;
  const void* weights;  // [segment][word][channel]
  const void* bias;     // float or int32, as the sums are.
  void* output;
  int32_t output_stride;
  // Null, or for VectorInfo::fast_product how the tile itself makes floats of its sums.
  const Rescaling* rescaling;
  // The rest applies to floats.
  const float* slopes;    // Null, or PReLU's for each channel.
  const float* residual;  // Null, or padded pixels at the panel's first channel.
  int32_t residual_stride;
  int32_t residual_channels;  // How many of the panel's channels have a residual.
  bool clamps;
  ops::Clamp<float> clamp;
  // For a row panel: the input's words that are not zero.
  const int32_t* live_words;
  int32_t live_count;
};
using PanelKernel = void (*)(const PanelArgs&);

inline constexpr int kMaxPanelVectors = 3;
inline constexpr int kMaxRowVectors = 8;
// For one to kMaxPanelVectors vectors. kFloat and 16-bit products also come in one or three
// granules. A row panel, of VectorInfo::row_vectors or kMaxRowVectors, is for one pixel and one
// segment. There, reading the weights is the cost, so it skips those of zero inputs, which are
// common after a ReLU.
PanelKernel SelectPanelKernel(Product product, int32_t channels);

// Lists the indices of the words that are not zero, and returns their number.
using LiveWordKernel = int32_t (*)(const std::byte* input, int32_t words, int32_t* indices);
LiveWordKernel SelectLiveWordKernel();

// Finishes `channels` padded channels of pixels as a float panel would: the sums in `sums`, after
// rescaling, or for Product::kFloat the values that are already in the output.
using FinishKernel = void (*)(const PanelArgs&, const int32_t* sums, int32_t sum_stride,
                              int32_t channels);
FinishKernel SelectFinishKernel(Product product);

// ---- 1x1 convolution with mostly zero weights, which has pixels in its vectors.

struct SparseArgs {
  static constexpr int32_t kVectors = 4;  // Of pixels, at most.
  static constexpr int32_t kSlice = 96;   // Input channels that stay in the L1 cache together.
  struct Weight {
    float value;
    int32_t offset;  // (input channel % kSlice) * kVectors * lanes.
  };
  const float* input;  // Padded, as is the output.
  int32_t input_stride;
  int32_t input_channels;
  int32_t pixels;
  IndexRange channels;    // Multiples of 4.
  const Weight* weights;  // By slice, then by output channel.
  const int32_t* starts;  // In `weights`: [slice][output_stride], and one more for the end.
  const float* bias;
  float* output;
  int32_t output_stride;
  float* scratch;  // (kSlice + output_stride) * kVectors vectors.
};
using SparseKernel = void (*)(const SparseArgs&);
SparseKernel SelectSparseKernel();

// ---- Windows over padded float pixels. Each computes job.rows.

struct WindowArgs {
  ops::Window window;
  int32_t channels;      // Padded.
  const float* weights;  // Depthwise only: bias, then each tap, for each vector of channels.
  bool clamps;
  ops::Clamp<float> clamp;
};
using WindowKernel = void (*)(const WindowArgs&, const Job&);

// The vector width that window kernels use for padded pixels of this many channels.
inline int32_t LanesFor(const VectorInfo& info, int32_t channels) {
  return channels % info.lanes == 0 ? info.lanes : info.granule;
}
WindowKernel SelectDepthwiseKernel(const WindowArgs& args);
WindowKernel SelectPoolKernel(bool average, int32_t channels);

struct BlendArgs {
  struct Column {
    int32_t left;  // Offsets in a row, in floats.
    int32_t right;
    float fraction;
  };
  const float* top;
  const float* bottom;
  float fraction;
  const Column* columns;
  int32_t width;
  int32_t channels;  // Padded.
  float* output;
};
// One row of a bilinear resize.
using BlendKernel = void (*)(const BlendArgs&);
BlendKernel SelectBlendKernel(int32_t channels);

// ---- Element-wise functions, over `runs` runs of `length` values.

// Reads int8 or uint8 values as (byte ^ flip) - offset.
struct ByteReading {
  uint8_t flip;
  int32_t offset;

  static ByteReading Of(DataType type, int32_t zero_point) {
    if (type == DataType::kInt8) return {0x80, zero_point + 128};
    return {0, zero_point};
  }
  int32_t operator()(uint8_t byte) const { return (byte ^ flip) - offset; }
};

struct ElementwiseArgs {
  struct Operand {
    const void* data;
    ptrdiff_t run_step;
    bool is_scalar;  // One value for a whole run.
  };
  Operand left;
  Operand right;  // A unary function's is its constant.
  void* output;
  ptrdiff_t runs;
  ptrdiff_t length;
  bool clamps;
  ops::Clamp<float> clamp;
  // For 8-bit values. A product uses only the zero points of `a` and `b`.
  DataType byte_type;
  const ops::QuantizedSum* quantized;
};
using ElementwiseKernel = void (*)(const ElementwiseArgs&);
ElementwiseKernel SelectBinaryKernel(passes::BinaryFunction function);
ElementwiseKernel SelectUnaryKernel(passes::UnaryFunction function);
// For kAdd, kSubtract and kMultiply, on runs of at least a granule.
ElementwiseKernel SelectByteKernel(passes::BinaryFunction function);

// ---- Functions along the channels of float pixels.

struct ChannelArgs {
  const float* input;
  int32_t input_stride;
  int32_t pixels;
  int32_t channels;
  float factor;
  float* output;
  int32_t output_stride;
};
struct ChannelKernels {
  void (*softmax)(const ChannelArgs&);  // Of factor * input.
  void (*sum)(const ChannelArgs&);      // Times factor.
  // The least and the greatest of all the pixels' values and zero.
  ops::Clamp<float> (*range)(const ChannelArgs&);
  // The next two see each channel times its gain, and need at least a vector of channels.
  // The largest magnitude, or `least`. NaN counts as the largest. Unless it is null, `squares` gets
  // at least the sum of the squares of each channel's largest magnitude.
  float (*reach)(const ChannelArgs&, const float* gains, float least, float* squares);
  // Writes factor * value as VectorInfo::fast_product's operands, with the input's stride.
  void (*narrow)(const ChannelArgs&, const float* gains, int16_t* output);
};
ChannelKernels SelectChannelKernels();

// ---- Quantised values.

// stored = clamp(round(value * factor + before) + after), with ties away from zero.
struct QuantizeArgs {
  float factor;
  bool divides;  // By `factor`, instead.
  float before;
  ops::Clamp<float> clamp;  // Of the rounded value.
  int32_t after;
  float scale;  // For a float result only, which is multiplied by it.
};

struct RequantizeArgs {
  const void* sums;  // int32, or floats that hold integers.
  int32_t sum_stride;
  const int32_t* corrections;  // Null, or one more term for each pixel, a vector apart.
  int32_t pixels;
  int32_t channels;  // Padded.
  // For each channel; see ops::Multiplier.
  const int32_t* bias;  // Only with float sums.
  const int32_t* significands;
  const int32_t* left_shifts;  // Null when all are 0.
  const int32_t* right_shifts;
  bool is_rectified;  // Every right shift is at least 1, and no output is below the zero point.
  int32_t zero_point;
  ops::Clamp<int32_t> clamp;
  void* output;
  int32_t output_stride;
  bool writes_floats;  // Instead of bytes.
};

inline constexpr size_t kByteValues = 256;

struct QuantizedKernels {
  void (*to_float)(const uint8_t* from, ByteReading reading, float scale, float* to, size_t count);
  void (*to_int16)(const uint8_t* from, ByteReading reading, int16_t* to, size_t count);
  // With no flip it also beats memcpy, which takes a slow start on rows of a few kilobytes.
  void (*flip_bytes)(const uint8_t* from, uint8_t flip, uint8_t* to, size_t count);
  void (*look_up)(const uint8_t* from, const uint8_t* table, uint8_t* to, size_t count);
  void (*quantize_to_bytes)(const float* from, const QuantizeArgs&, uint8_t* to, size_t count);
  void (*quantize_to_int16)(const float* from, const QuantizeArgs&, int16_t* to, size_t count);
  void (*quantize_to_floats)(const float* from, const QuantizeArgs&, float* to, size_t count);
  void (*requantize_ints)(const RequantizeArgs&);
  void (*requantize_floats)(const RequantizeArgs&);
};
QuantizedKernels SelectQuantizedKernels();

}  // namespace lissom::cpu
