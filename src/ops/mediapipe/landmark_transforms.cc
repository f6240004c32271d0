// The ops with which a MediaPipe model crops its own features around some landmarks, and maps the
// landmarks found in the crop back. The matrix is row-major [1, 4, 4], from crop to source.

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"
#include "ops/mediapipe/params.h"

namespace lissom::ops {
namespace {

struct Point {
  float x;
  float y;
};

Point Transform(const float* matrix, Point point) {
  return {matrix[0] * point.x + matrix[1] * point.y + matrix[3],
          matrix[4] * point.x + matrix[5] * point.y + matrix[7]};
}

Status CheckMatrixInput(const PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  LISSOM_TRY(context.CheckInput(1, DataType::kFloat32));
  const Shape& matrix = context.input(1).shape;
  LISSOM_ENSURE(matrix.elements() == 16 && matrix.back() == 4, "matrix {} is not one 4 by 4",
                matrix);
  return OkStatus();
}

// Points [1, N, 3] to the matrix of the upright box around a subset of them.
struct Landmarks2TransformMatrix {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = LandmarksToMatrixParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    LISSOM_ASSIGN(const auto subset, options.Ints("subset_idxs", context));
    params = {.subset = subset,
              .left = options.Int("left_rotation_idx"),
              .right = options.Int("right_rotation_idx"),
              .rotation = options.Float("target_rotation_radians"),
              .width = static_cast<float>(options.Int("output_width")),
              .height = static_cast<float>(options.Int("output_height")),
              .scale_x = options.Float("scale_x"),
              .scale_y = options.Float("scale_y")};
    LISSOM_ENSURE(!subset.empty(), "option subset_idxs is empty");
    LISSOM_ENSURE(params.width > 0 && params.height > 0, "output size {} by {} is not positive",
                  params.width, params.height);

    const Shape& points = context.input(0).shape;
    LISSOM_ENSURE(points.rank() == 3 && points[0] == 1 && points[2] == 3,
                  "landmarks {} are not [1, N, 3]", points);
    const auto [lowest, highest] = std::ranges::minmax(subset);
    for (const int32_t index : {lowest, highest, params.left, params.right}) {
      LISSOM_ENSURE(index >= 0 && index < points[1],
                    "landmark index {} is out of range (there are {})", index, points[1]);
    }
    return context.SetOutput(0, DataType::kFloat32, {1, 4, 4});
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto point = [data = context.input(0).as<float>()](int32_t index) {
      return Point{data[3 * index], data[3 * index + 1]};
    };
    const Point left = point(params.left);
    const Point right = point(params.right);
    const float angle = params.rotation - std::atan2(right.y - left.y, right.x - left.x);
    const float cos = std::cos(angle);
    const float sin = std::sin(angle);

    constexpr float kFar = std::numeric_limits<float>::infinity();
    Point low{kFar, kFar};
    Point high{-kFar, -kFar};
    for (const int32_t index : params.subset) {
      const auto [x, y] = point(index);
      const Point upright{cos * x - sin * y, sin * x + cos * y};
      low = {std::min(low.x, upright.x), std::min(low.y, upright.y)};
      high = {std::max(high.x, upright.x), std::max(high.y, upright.y)};
    }
    // The crop's pixel size and top-left corner, in the upright frame.
    const Point step{params.scale_x * (high.x - low.x) / params.width,
                     params.scale_y * (high.y - low.y) / params.height};
    const Point corner{(low.x + high.x - step.x * params.width) / 2,
                       (low.y + high.y - step.y * params.height) / 2};
    const float matrix[4][4] = {{cos * step.x, sin * step.y, 0, cos * corner.x + sin * corner.y},
                                {-sin * step.x, cos * step.y, 0, cos * corner.y - sin * corner.x},
                                {0, 0, 1, 0},
                                {0, 0, 0, 1}};
    std::memcpy(context.output(0).data, matrix, sizeof(matrix));
    return OkStatus();
  }
};

// `next` leads from a pixel to its right neighbour.
void BlendPixels(const float* __restrict top, const float* __restrict bottom, ptrdiff_t next,
                 Point fraction, int32_t channels, float* __restrict output) {
  const float weights[] = {(1 - fraction.x) * (1 - fraction.y), fraction.x * (1 - fraction.y),
                           (1 - fraction.x) * fraction.y, fraction.x * fraction.y};
  for (int32_t c = 0; c < channels; ++c) {
    output[c] = (top[c] * weights[0] + top[next + c] * weights[1]) +
                (bottom[c] * weights[2] + bottom[next + c] * weights[3]);
  }
}

// Features [1, H, W, C] and a matrix to the crop. A pixel that falls outside is zero, with no fade.
struct TransformTensorBilinear {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(CheckMatrixInput(context));
    const Shape& source = context.input(0).shape;
    LISSOM_ENSURE(source.rank() == 4 && source[0] == 1, "features {} are not [1, H, W, C]", source);
    // MediaPipe goes by the shape that the model declares, whatever the options say.
    const Shape& declared = context.output(0).shape;
    if (declared.rank() == 4) {
      return context.SetOutput(0, DataType::kFloat32, {1, declared[1], declared[2], source[3]});
    }
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    return context.SetOutput(
        0, DataType::kFloat32,
        {1, options.Int("output_height"), options.Int("output_width"), source[3]});
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& source = context.input(0);
    Tensor& crop = context.output(0);
    if (crop.elements() == 0) return OkStatus();
    float matrix[8];
    std::memcpy(matrix, context.input(1).data, sizeof(matrix));
    const int32_t last_row = source.shape[1] - 1;
    const int32_t last_column = source.shape[2] - 1;
    const int32_t channels = source.shape[3];
    const int32_t row_size = source.shape.Product(2, 4);
    float* output = crop.as<float>();
    for (int32_t y = 0; y < crop.shape[1]; ++y) {
      for (int32_t x = 0; x < crop.shape[2]; ++x, output += channels) {
        const Point centre =
            Transform(matrix, {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F});
        const float u = centre.x - 0.5F;
        const float v = centre.y - 0.5F;
        // Doubles hold any size exactly. NaN counts as outside.
        if (!(u >= 0 && v >= 0 && double{u} <= last_column && double{v} <= last_row)) {
          std::fill_n(output, channels, 0.0F);
          continue;
        }
        const auto column = static_cast<int32_t>(u);
        const auto row = static_cast<int32_t>(v);
        const float* top = source.as<float>() + row * row_size + column * channels;
        BlendPixels(top, row < last_row ? top + row_size : top, column < last_column ? channels : 0,
                    {u - static_cast<float>(column), v - static_cast<float>(row)}, channels,
                    output);
      }
    }
    return OkStatus();
  }
};

// Points [1, N, 2 or 3] and a matrix to the moved points; z is kept.
struct TransformLandmarks {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(CheckMatrixInput(context));
    const Shape& points = context.input(0).shape;
    LISSOM_ENSURE(points.rank() == 3 && points[0] == 1 && (points[2] == 2 || points[2] == 3),
                  "landmarks {} are not [1, N, 2] or [1, N, 3]", points);
    return context.SetOutput(0, DataType::kFloat32, points);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& points = context.input(0);
    const int32_t dimensions = points.shape[2];
    const float* matrix = context.input(1).as<float>();
    const float* from = points.as<float>();
    float* to = context.output(0).as<float>();
    for (int32_t i = 0; i < points.shape[1]; ++i, from += dimensions, to += dimensions) {
      const Point moved = Transform(matrix, {from[0], from[1]});
      to[0] = moved.x;
      to[1] = moved.y;
      if (dimensions == 3) to[2] = from[2];
    }
    return OkStatus();
  }
};

}  // namespace

// Version 1 of each had other maths, and no published model uses it.
LISSOM_CUSTOM_OP(kLandmarks2TransformMatrix, Landmarks2TransformMatrix, "Landmarks2TransformMatrix",
                 2);
LISSOM_CUSTOM_OP(kTransformTensorBilinear, TransformTensorBilinear, "TransformTensorBilinear", 2);
LISSOM_CUSTOM_OP(kTransformLandmarks, TransformLandmarks, "TransformLandmarks", 2);

}  // namespace lissom::ops
