// Float weights at full precision.

#include "backends/cpu/dense/numerics.h"

namespace lissom::cpu {
namespace {

class Full final : public Numerics {
 public:
  Full() { stores_from_tiles = true; }

  Status Pack(Packer& packer) override {
    Builder& builder = packer.builder();
    const Operation& operation = packer.operation();
    LISSOM_ASSIGN(const float* bias, PerChannel(builder, operation.bias, 0, packer.channels(),
                                                packer.padded_channels()));
    for (Panel& panel : packer.panels) {
      panel.bias = bias + panel.first_channel;
      if (panel.product == Product::kHalfWeights) {
        LISSOM_TRY(packer.Pack<uint16_t, 1>(
            panel, Reader(builder.HalfSource(operation.filter)->as<uint16_t>())));
      } else {
        LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
        LISSOM_TRY(packer.Pack<float, 1>(panel, Reader(filter->as<float>())));
      }
    }
    return OkStatus();
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    copy_(reinterpret_cast<const uint8_t*>(staging.from), 0, reinterpret_cast<uint8_t*>(staging.to),
          sizeof(float) * staging.pixels * staging.stride);
  }

 private:
  decltype(QuantizedKernels::flip_bytes) copy_ = SelectQuantizedKernels().flip_bytes;

  template <typename T>
  struct Reader {
    explicit Reader(const T* from) : values(from) {}
    T operator()(ptrdiff_t index) const { return values[index]; }
    const T* values;
  };
};

}  // namespace

std::unique_ptr<Numerics> FloatNumerics(const Builder& builder, const Operation& operation) {
  // With so few pixels, reading the weights takes longer than multiplying by them.
  constexpr int64_t kMaxPixelsForHalfWeights = 40;
  const ImageShape& shape = operation.output_shape;
  auto numerics = std::make_unique<Full>();
  if (int64_t{shape.height} * shape.width <= kMaxPixelsForHalfWeights &&
      builder.vectors().loads_half && builder.HalfSource(operation.filter) != nullptr) {
    numerics->product = Product::kHalfWeights;
  }
  return numerics;
}

}  // namespace lissom::cpu
