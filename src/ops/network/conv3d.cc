// CONV_3D and CONV_3D_TRANSPOSE of a volume [B, D, H, W, C].

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/network/transpose_conv.h"

namespace lissom::ops {
namespace {

struct VolumeParams {
  WindowAxis axes[3];  // Those of the forward convolution, also for the transposed one.
  Clamp<float> clamp;
  LISSOM_FIELDS(axes, clamp)
};

struct Voxel {
  int32_t z;
  int32_t y;
  int32_t x;

  // The row-major position among sizes [first_axis, first_axis + 3) of `shape`.
  int32_t IndexIn(const Shape& shape, int first_axis) const {
    return (z * shape[first_axis + 1] + y) * shape[first_axis + 2] + x;
  }
};

// Checks what both ops share. `make_axis(padding, axis, stride, dilation)` gives each window.
template <typename MakeAxis>
Status PrepareVolume(PrepareContext& context, int bias, int32_t channels, VolumeParams& params,
                     MakeAxis make_axis) {
  const auto& options = OptionsOf<schema::Conv3DOptions>(context.def());
  const int32_t strides[] = {options.stride_d(), options.stride_h(), options.stride_w()};
  const int32_t dilations[] = {options.dilation_d_factor(), options.dilation_h_factor(),
                               options.dilation_w_factor()};
  for (int axis = 0; axis < 3; ++axis) {
    LISSOM_ASSIGN(params.axes[axis],
                  make_axis(options.padding(), axis, strides[axis], dilations[axis]));
  }
  LISSOM_ASSIGN(params.clamp, FloatClamp(options.fused_activation_function()));
  if (!context.has_input(bias)) return OkStatus();
  LISSOM_TRY(context.CheckInput(bias, DataType::kFloat32));
  LISSOM_ENSURE(context.input(bias).elements() == channels,
                "bias {} does not fit {} output channels", context.input(bias).shape, channels);
  return OkStatus();
}

// `cover(axis, output position, visit)` calls `visit(input position, tap)` for each term along one
// axis, and `add(voxel, weights, sums)` adds one tap's terms for all channels.
template <typename Cover, typename Add>
void Convolve(const VolumeParams& params, const Tensor& input, const Tensor& filter,
              const float* bias, Tensor& output, Cover cover, Add add) {
  if (output.elements() == 0) return;
  const Shape& size = output.shape;
  const FloatArithmetic arithmetic{bias, params.clamp};
  float* sums = output.as<float>();
  for (int32_t index = 0; index < size.Product(0, 4); ++index, sums += size[4]) {
    const float* volume = input.as<float>() + index / size.Product(1, 4) * StepOf(input.shape, 0);
    const Voxel at{index / (size[2] * size[3]) % size[1], index / size[3] % size[2],
                   index % size[3]};
    std::fill_n(sums, size[4], 0.0F);
    cover(params.axes[0], at.z, [&](int32_t z, int32_t kz) {
      cover(params.axes[1], at.y, [&](int32_t y, int32_t ky) {
        cover(params.axes[2], at.x, [&](int32_t x, int32_t kx) {
          add(volume + Voxel{z, y, x}.IndexIn(input.shape, 1) * input.shape[4],
              filter.as<float>() +
                  Voxel{kz, ky, kx}.IndexIn(filter.shape, 0) * input.shape[4] * size[4],
              sums);
        });
      });
    });
    for (int32_t c = 0; c < size[4]; ++c) sums[c] = arithmetic.Finish(sums[c], c);
  }
}

// Inputs: volume, filter [depth, height, width, inputs, outputs], optional bias.
struct Conv3d {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = VolumeParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 5));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 5));
    const Shape& volume = context.input(0).shape;
    const Shape& filter = context.input(1).shape;
    LISSOM_ENSURE(filter.elements() > 0 && filter[3] == volume[4],
                  "filter {} does not fit input {}", filter, volume);
    const auto make_axis = [&](schema::Padding padding, int axis, int32_t stride,
                               int32_t dilation) {
      return MakeWindowAxis(padding, volume[axis + 1], filter[axis], stride, dilation);
    };
    LISSOM_TRY(PrepareVolume(context, 2, filter[4], params, make_axis));
    const auto& [z, y, x] = params.axes;
    return context.SetOutput(0, DataType::kFloat32,
                             {volume[0], z.output, y.output, x.output, filter[4]});
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& filter = context.input(1);
    const int32_t inputs = filter.shape[3];
    const int32_t outputs = filter.shape[4];
    const auto cover = [](const WindowAxis& axis, int32_t position, auto visit) {
      const IndexRange taps = axis.ValidTaps(position);
      for (int32_t tap = taps.begin; tap < taps.end; ++tap) {
        visit(axis.Origin(position) + tap * axis.dilation, tap);
      }
    };
    const auto add = [=](const float* voxel, const float* weights, float* __restrict sums) {
      for (int32_t i = 0; i < inputs; ++i, weights += outputs) {
        for (int32_t c = 0; c < outputs; ++c) sums[c] += voxel[i] * weights[c];
      }
    };
    Convolve(params, context.input(0), filter, context.optional_data<float>(2), context.output(0),
             cover, add);
    return OkStatus();
  }
};

// Inputs: output shape, filter [depth, height, width, outputs, inputs], volume, optional bias.
struct Conv3dTranspose {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  static constexpr uint8_t kTypedInput = 2;
  using Params = VolumeParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(3, 4, 1));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 5));
    LISSOM_TRY(context.CheckInput(2, DataType::kFloat32, 5));
    LISSOM_ASSIGN(const Shape output, RequireShape(context, 0));
    const Shape& filter = context.input(1).shape;
    const Shape& volume = context.input(2).shape;
    LISSOM_ENSURE(output.rank() == 5 && output[0] == volume[0] && output[4] == filter[3] &&
                      filter[4] == volume[4] && filter.elements() > 0,
                  "input {} and filter {} cannot give output {}", volume, filter, output);
    const auto make_axis = [&](schema::Padding padding, int axis, int32_t stride,
                               int32_t dilation) {
      return MakeTransposedAxis(padding, volume[axis + 1], output[axis + 1], filter[axis], stride,
                                dilation);
    };
    LISSOM_TRY(PrepareVolume(context, 3, filter[3], params, make_axis));
    return context.SetOutput(0, DataType::kFloat32, output);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& filter = context.input(1);
    const int32_t outputs = filter.shape[3];
    const int32_t inputs = filter.shape[4];
    const auto cover = [](const WindowAxis& axis, int32_t position, auto visit) {
      ForEachCoveringWindow(axis, position, visit);
    };
    const auto add = [=](const float* voxel, const float* weights, float* sums) {
      FloatArithmetic::AddDots(voxel, weights, inputs, inputs, outputs, sums);
    };
    Convolve(params, context.input(2), filter, context.optional_data<float>(3), context.output(0),
             cover, add);
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kConv3d, Conv3d);
LISSOM_BUILTIN_OP(kConv3dTranspose, Conv3dTranspose);

}  // namespace lissom::ops
