#include <algorithm>
#include <bit>

#include "backends/gles/layers/layers.h"
#include "lissom/base/half.h"

namespace lissom::gles {
namespace {

using passes::Kind;
using passes::Operation;

constexpr std::string_view kConvShader =
#include "shaders/conv.glsl.inc"
    ;
constexpr std::string_view kDepthwiseShader =
#include "shaders/depthwise.glsl.inc"
    ;

// About what a mid-range phone's GPU keeps in flight. With fewer invocations it waits on memory.
constexpr int64_t kBusyInvocations = 2048;
// Half of the shared memory that ES 3.1 guarantees, so that two groups fit on a core.
constexpr int32_t kStagedSlices = 8192 / 16;
static_assert(kMaxStagedChannels <= 4 * kStagedSlices);

// See shaders/conv.glsl.
struct Tiling {
  int32_t pixels = 1;
  int32_t slices = 1;
  int32_t all_lanes = 1;  // Across all of the output's slices.
  int32_t lanes = 1;
  int32_t rows = 1;
  int32_t parts = 1;
};

int64_t Taps(const Operation& conv) { return int64_t{conv.window.x.taps} * conv.window.y.taps; }

// Fills a work group with tiles of the size in `tiling`.
Tiling FillGroup(Tiling tiling, const Operation& conv, bool is_staged) {
  const int32_t size = tiling.parts > 1 ? kMaxGroupSize / tiling.parts : kGroupSize;
  tiling.all_lanes = DivideRoundingUp(Slices(conv.output_shape.channels), tiling.slices);
  tiling.lanes = DivideRoundingUp(tiling.all_lanes, DivideRoundingUp(tiling.all_lanes, size));
  tiling.rows =
      std::min(size / tiling.lanes, DivideRoundingUp(Pixels(conv.output_shape), tiling.pixels));
  if (is_staged) {
    const int32_t room = kStagedSlices / Slices(conv.input_shape.channels) / tiling.pixels;
    tiling.rows = std::min(tiling.rows, room);
  }
  return tiling;
}

// The largest tile that keeps the GPU busy, since each weight is then loaded least often.
Tiling ChooseTiling(const Operation& conv, bool is_staged) {
  const int32_t pixels = Pixels(conv.output_shape);
  const int32_t slices = Slices(conv.output_shape.channels);
  if (conv.kind == Kind::kTransposeConv) return FillGroup({}, conv, is_staged);

  const int32_t wide = slices % 2 == 0 || slices > 6 ? 2 : 1;
  for (const Tiling tile : {Tiling{4, wide}, Tiling{2, wide}, Tiling{2, 1}}) {
    const Tiling tiling = FillGroup(tile, conv, is_staged);
    if (int64_t{pixels / tile.pixels} * tiling.all_lanes >= kBusyInvocations &&
        tiling.lanes * tiling.rows >= kGroupSize / 2) {
      return tiling;
    }
  }

  constexpr int32_t kMaxParts = 16;
  constexpr int64_t kMinTurns = 8;
  const int32_t source_slices = Slices(conv.input_shape.channels);
  // A group that staged its pixels for only some of their slices would repeat another's work.
  const int32_t most = is_staged ? std::min(kMaxParts, kMaxGroupSize / slices) : kMaxParts;
  int32_t parts = 1;
  while (2 * parts <= std::min(most, source_slices) &&
         int64_t{pixels} * slices * parts < kBusyInvocations &&
         Taps(conv) * source_slices >= 2 * kMinTurns * parts) {
    parts *= 2;
  }
  return FillGroup({.parts = parts}, conv, is_staged);
}

// Calls `visit(tap, output channel, input channel, weight)`.
template <typename Visit>
void ForEachWeight(const Builder& builder, const Operation& conv, int32_t inputs, Visit visit) {
  const passes::FilterLayout& layout = conv.filter_layout;
  const float* const filter = builder.tensor(conv.filter).as<float>() + layout.first;
  for (int32_t y = 0; y < conv.window.y.taps; ++y) {
    for (int32_t x = 0; x < conv.window.x.taps; ++x) {
      const size_t tap = y * conv.window.x.taps + x;
      for (int32_t output = 0; output < conv.output_shape.channels; ++output) {
        const float* const weights =
            filter + output * layout.output_step + y * layout.y_step + x * layout.x_step;
        for (int32_t input = 0; input < inputs; ++input) {
          visit(tap, static_cast<size_t>(output), static_cast<size_t>(input),
                weights[input * layout.input_step]);
        }
      }
    }
  }
}

// In the layout that Weights() reads.
void AddWeights(const Builder& builder, Layer& layer, const Operation& conv, size_t padded_slices,
                bool as_halves) {
  const size_t source_slices = Slices(conv.input_shape.channels);
  const size_t columns = as_halves ? 2 : 4;
  const Layer::Parameters room =
      layer.AddParameters(Taps(conv) * source_slices * columns * padded_slices);
  ForEachWeight(builder, conv, conv.input_shape.channels,
                [&](size_t tap, size_t output, size_t input, float weight) {
                  const size_t column = as_halves ? input % 4 / 2 : input % 4;
                  const size_t row = (tap * source_slices + input / 4) * columns + column;
                  uint32_t* const vector = &room.words[4 * (row * padded_slices + output / 4)];
                  if (as_halves) {
                    vector[input % 2 * 2 + output % 4 / 2] |= uint32_t{ToHalf(weight).bits}
                                                              << (output % 2 * 16);
                  } else {
                    vector[output % 4] = std::bit_cast<uint32_t>(weight);
                  }
                });
  layer.Define("WEIGHTS", room.index);
  layer.Define("HALF_WEIGHTS", as_halves);
}

void IncludeDepthwise(const Builder& builder, Layer& layer, const Stage& stage) {
  const Operation& conv = stage.operation;
  const size_t slices = Slices(conv.output_shape.channels);
  const Layer::Parameters room = layer.AddParameters(Taps(conv) * slices);
  ForEachWeight(builder, conv, 1, [&](size_t tap, size_t channel, size_t, float weight) {
    room.words[4 * tap * slices + channel] = std::bit_cast<uint32_t>(weight);
  });
  layer.Read("In", conv.input, conv.input_shape.channels);
  layer.Define("DEPTHWISE_WEIGHTS", room.index);
  layer.DefineWindow("DEPTHWISE", conv.window);
  layer.Define("DEPTHWISE_FINISH", FinishText(builder, layer, stage));
  layer.Include(kDepthwiseShader);
}

// A transposed convolution's window slides over its output.
void DefineTransposedWindow(Layer& layer, ops::Window window) {
  std::swap(window.x.input, window.x.output);
  std::swap(window.y.input, window.y.output);
  layer.DefineWindow("CONV", window);
  // The padding modulo the stride, which GLSL leaves undefined for negative numbers.
  const auto phase = [](const ops::WindowAxis& axis) {
    const int32_t rest = axis.padding % axis.stride;
    return rest < 0 ? rest + axis.stride : rest;
  };
  layer.DefinePair("CONV_PHASE", phase(window.x), phase(window.y));
}

}  // namespace

bool IsModestConvolution(const Operation& operation, size_t max_buffer_bytes) {
  constexpr int64_t kMaxDepthwiseTaps = 256;
  if (operation.kind == Kind::kDepthwise) return Taps(operation) <= kMaxDepthwiseTaps;
  const int64_t turns = Taps(operation) * Slices(operation.input_shape.channels);
  const int64_t slices = Slices(operation.output_shape.channels);
  // Keeps the work groups across the slices under 65,535.
  constexpr int64_t kMaxSlices = int64_t{1} << 19;
  return operation.groups == 1 && turns <= kMaxTurns && slices < kMaxSlices &&
         static_cast<uint64_t>(turns * slices) * sizeof(float[16]) <= max_buffer_bytes;
}

void AddDepthwise(const Builder& builder, Layer& layer, const Stage& stage) {
  IncludeDepthwise(builder, layer, stage);
  layer.Define("Compute", "Depthwise");
  layer.ComputeEach("");
}

void AddConv(const Builder& builder, Layer& layer, const Step& step) {
  const Operation& conv = step.main->operation;
  if (step.depthwise) {
    IncludeDepthwise(builder, layer, *step.depthwise);
  } else {
    layer.Read("In", conv.input, conv.input_shape.channels);
  }
  if (conv.second != kNoTensor) {
    layer.Read("Residual", step.pool ? step.pool->input : conv.second,
               builder.tensor(conv.second).shape.back());
  }
  if (step.pool) layer.DefineWindow("POOL", step.pool->window);
  const bool is_transposed = conv.kind == Kind::kTransposeConv;
  is_transposed ? DefineTransposedWindow(layer, conv.window)
                : layer.DefineWindow("CONV", conv.window);
  layer.Define("IS_TRANSPOSED", is_transposed);
  layer.Define("IS_POINTWISE", IsPointwise(conv));

  const Tiling tiling = ChooseTiling(conv, step.depthwise.has_value());
  layer.Define("TILE_PIXELS", tiling.pixels);
  layer.Define("TILE_SLICES", tiling.slices);
  layer.Define("ALL_LANES", tiling.all_lanes);
  layer.Define("LANES", tiling.lanes);
  layer.Define("ROWS", tiling.rows);
  layer.Define("PARTS", tiling.parts);
  layer.SetGroups(DivideRoundingUp(Pixels(conv.output_shape), tiling.rows * tiling.pixels),
                  DivideRoundingUp(tiling.all_lanes, tiling.lanes));

  // Elsewhere, weights that came from the file as halves lose nothing by staying so.
  const bool in_halves = builder.is_fast() && IsFeatureMap(conv.output_shape);
  const auto is_half = [](float weight) { return ToFloat(ToHalf(weight)) == weight; };
  const bool half_weights =
      in_halves || (builder.is_fast() &&
                    std::ranges::all_of(builder.tensor(conv.filter).values<float>(), is_half));
  layer.Define("PRODUCT_PRECISION", in_halves ? "mediump" : "highp");
  AddWeights(builder, layer, conv, static_cast<size_t>(tiling.all_lanes) * tiling.slices,
             half_weights);
  layer.Include(kConvShader);
}

}  // namespace lissom::gles
