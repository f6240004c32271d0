// The kinds of arithmetic that a dense convolution can run with.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "backends/cpu/dense/panels.h"

namespace lissom::cpu {

struct Requantizer;

// Input pixels on their way to the staging area, which has the same stride in elements.
struct Staging {
  const std::byte* from;
  std::byte* to;
  int32_t pixels;
  int32_t stride;
  PixelScale* scales;  // Room for one for each pixel of a chunk.
};

// What a narrow product has beside its PanelArgs.
struct Workspace {
  int32_t* sums;     // Room for the panel's.
  int32_t channels;  // Those of the panel that the output has room for.
  const int32_t* corrections;
  const PixelScale* scales;
};

class Numerics {
 public:
  virtual ~Numerics() = default;

  // Sets each panel's weights and bias.
  virtual Status Pack(Packer& packer) = 0;
  // Sees all the input that a job of a convolution with a window reads, before any is staged.
  virtual void Survey(const Job& /*job*/, PixelScale* /*scales*/) const {}
  // Converts inputs to the product's operands.
  virtual void Stage(const Job& job, const Staging& staging) const = 0;
  // The byte that fills the staged border.
  virtual uint8_t Border(const Job& /*job*/) const { return 0; }
  // Computes a panel's outputs. `args` is complete for a float product.
  virtual void Multiply(const Job& /*job*/, const Panel& panel, PanelArgs& args,
                        const Workspace& /*workspace*/) const {
    panel.kernel(args);
  }

  Product product = Product::kFloat;
  bool stores_from_tiles =
      false;  // Otherwise panels are whole vectors, which a second pass finishes.
  bool depends_on_image_size = false;    // If not, it can serve the layer after a resize.
  int32_t output_bytes = sizeof(float);  // Of one element.
  // A panel whose sums are added to those of every other.
  std::optional<Panel> correction;

 protected:
  // Leaves the panel's sums in the workspace, with its channels as their stride.
  static void Accumulate(const Panel& panel, PanelArgs& args, const Workspace& workspace) {
    void* const output = std::exchange(args.output, workspace.sums);
    const int32_t stride = std::exchange(args.output_stride, panel.channels);
    panel.kernel(args);
    args.output = output;
    args.output_stride = stride;
  }
};

std::unique_ptr<Numerics> FloatNumerics(const Builder& builder, const Operation& operation);
// Null where 16-bit operands would not be faster.
std::unique_ptr<Numerics> FastNumerics(const Builder& builder, const Operation& operation,
                                       const Buffer& input, int32_t band_rows);
Result<std::unique_ptr<Numerics>> QuantizedNumerics(Builder& builder, const Operation& operation);
std::unique_ptr<Numerics> QuantizedNumerics(const Builder& builder, const Operation& operation,
                                            const Requantizer& requantizer);
// Float inputs with int8 weights. Unless it quantises pixel by pixel, a job's second plane holds
// the image's ops::RangeFit.
std::unique_ptr<Numerics> DynamicRangeNumerics(const Builder& builder, const Operation& operation);

// Whether output pixel i reads input pixel i and no other.
bool IsPointwise(const Operation& operation);

}  // namespace lissom::cpu
