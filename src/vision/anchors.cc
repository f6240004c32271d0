#include <cmath>

#include "lissom/vision/detection.h"
#include "lissom/vision/image.h"

namespace lissom::vision {
namespace {

// Scales run evenly from the first layer to the last; past the last, the scale is 1.
float LayerScale(const AnchorOptions& options, size_t layer) {
  const size_t layers = options.strides.size();
  if (layer == layers) return 1;
  const float position = layers == 1 ? 0.5F : static_cast<float>(layer) / (layers - 1);
  return std::lerp(options.min_scale, options.max_scale, position);
}

// Appends the sizes of the anchors that `layer` puts in each cell.
void AddShapes(const AnchorOptions& options, size_t layer, std::vector<Anchor>& shapes) {
  const auto add = [&](float scale, float aspect_ratio) {
    const float stretch = std::sqrt(aspect_ratio);
    shapes.push_back(options.fixed_anchor_size
                         ? Anchor{}
                         : Anchor{.width = scale * stretch, .height = scale / stretch});
  };
  const float scale = LayerScale(options, layer);
  if (layer == 0 && options.reduce_boxes_in_lowest_layer) {
    add(0.1F, 1);
    add(scale, 2);
    add(scale, 0.5F);
    return;
  }
  for (const float aspect_ratio : options.aspect_ratios) add(scale, aspect_ratio);
  if (options.interpolated_scale_aspect_ratio > 0) {
    add(std::sqrt(scale * LayerScale(options, layer + 1)), options.interpolated_scale_aspect_ratio);
  }
}

Result<Size> GridOf(const AnchorOptions& options, size_t layer) {
  if (!options.feature_map_sizes.empty()) {
    LISSOM_TRY(ValidateSize(options.feature_map_sizes[layer]).WithContext("feature map {}", layer));
    return options.feature_map_sizes[layer];
  }
  LISSOM_TRY(ValidateSize(options.input_size).WithContext("the anchors' input size"));
  const int32_t stride = options.strides[layer];
  LISSOM_ENSURE(stride > 0, "anchor strides must be positive, not {}", stride);
  return Size{(options.input_size.width - 1) / stride + 1,
              (options.input_size.height - 1) / stride + 1};
}

}  // namespace

Result<std::vector<Anchor>> GenerateAnchors(const AnchorOptions& options) {
  const size_t layers = options.strides.size();
  LISSOM_ENSURE(layers > 0, "anchors need at least one stride");
  LISSOM_ENSURE(options.feature_map_sizes.empty() || options.feature_map_sizes.size() == layers,
                "there are {} feature map sizes for {} strides", options.feature_map_sizes.size(),
                layers);
  for (const float aspect_ratio : options.aspect_ratios) {
    LISSOM_ENSURE(aspect_ratio > 0, "aspect ratios must be positive, not {}", aspect_ratio);
  }

  std::vector<Anchor> anchors;
  for (size_t layer = 0; layer < layers;) {
    LISSOM_ASSIGN(const Size grid, GridOf(options, layer));
    const int64_t cells = int64_t{grid.width} * grid.height;
    std::vector<Anchor> shapes;
    for (const size_t first = layer;
         layer < layers && options.strides[layer] == options.strides[first]; ++layer) {
      AddShapes(options, layer, shapes);
      if (std::ssize(anchors) + cells * std::ssize(shapes) > kMaxAnchors) {
        return ResourceExhausted("the options give more than the limit of {} anchors", kMaxAnchors);
      }
    }
    LISSOM_ENSURE(!shapes.empty(), "anchors need at least one aspect ratio");
    for (int32_t row = 0; row < grid.height; ++row) {
      for (int32_t column = 0; column < grid.width; ++column) {
        for (const Anchor& shape : shapes) {
          anchors.push_back({(column + options.offset_x) / grid.width,
                             (row + options.offset_y) / grid.height, shape.width, shape.height});
        }
      }
    }
  }
  return anchors;
}

}  // namespace lissom::vision
