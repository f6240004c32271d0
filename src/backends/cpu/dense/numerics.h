// The kinds of arithmetic that a dense convolution can run with.
#pragma once

#include <memory>
#include <optional>

#include "backends/cpu/dense/panels.h"

namespace lissom::cpu {

// Input pixels on their way to the staging area, which has the same stride in elements.
struct Staging {
  const std::byte* from;
  std::byte* to;
  int32_t pixels;
  int32_t stride;
  PixelScale* scales;  // For a pointwise convolution: room for one for each pixel.
};

// A panel's sums, for products that are not finished in their tile.
struct Sums {
  const void* values;
  int32_t stride;
  int32_t first_channel;
  int32_t channels;  // Padded to the granule.
  const int32_t* corrections;
  const PixelScale* scales;
};

class Numerics {
 public:
  virtual ~Numerics() = default;

  // Sets each panel's weights and bias.
  virtual Status Pack(Packer& packer) = 0;
  // Converts inputs to the product's operands.
  virtual void Stage(const Job& job, const Staging& staging) const = 0;
  // The byte that fills the staged border.
  virtual uint8_t Border(const Job& /*job*/) const { return 0; }
  // Writes the outputs that `target` describes. Not called for float products.
  virtual void Finish(const Job& /*job*/, const Sums& /*sums*/, PanelArgs& /*target*/) const {}

  Product product = Product::kFloat;
  // A panel whose sums are added to those of every other.
  std::optional<Panel> correction;
};

std::unique_ptr<Numerics> FloatNumerics(const Builder& builder, const Operation& operation);
// Null where 16-bit operands would not be faster.
std::unique_ptr<Numerics> FastNumerics(const Builder& builder, const Operation& operation);
Result<std::unique_ptr<Numerics>> QuantizedNumerics(Builder& builder, const Operation& operation);
// Float inputs with int8 weights. Unless it quantises pixel by pixel, a job's second plane holds
// the image's ops::RangeFit.
std::unique_ptr<Numerics> DynamicRangeNumerics(const Builder& builder, const Operation& operation);

// Whether output pixel i reads input pixel i and no other.
bool IsPointwise(const Operation& operation);

}  // namespace lissom::cpu
