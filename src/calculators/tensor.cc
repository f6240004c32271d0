#include "lissom/calculators/tensor.h"

#include <cstring>
#include <functional>
#include <numeric>

namespace lissom::calculators {

int Tensor::Shape::num_elements() const {
  return std::accumulate(dims.begin(), dims.end(), 1, std::multiplies<>());
}

Tensor::Tensor(ElementType type, Shape shape, QuantizationParameters quantization, Buffer elements)
    : elements_(std::move(elements)) {
  const size_t bytes = (size_t{1} * shape.num_elements() * BitsPerElement(type) + 7) / 8;
  layout_ = std::make_shared<const Layout>(Layout{type, std::move(shape), quantization, bytes});
}

Tensor::Tensor(ElementType type, Shape shape, QuantizationParameters quantization)
    : Tensor(type, std::move(shape), quantization, nullptr) {
  elements_ = AllocateBuffer(bytes());
  std::memset(elements_.get(), 0, bytes());
}

Tensor::Tensor(ElementType type, Shape shape, DeviceBuffer device,
               const std::shared_ptr<void>& owner)
    : Tensor(type, std::move(shape), QuantizationParameters(), Buffer(owner, nullptr)) {
  device_ = device;
}

}  // namespace lissom::calculators
