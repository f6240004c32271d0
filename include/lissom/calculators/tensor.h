#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "lissom/base/data_type.h"
#include "lissom/base/device_buffer.h"
#include "lissom/calculators/buffer_pool.h"

namespace lissom::calculators {

// The tensor that packets carry. Unlike lissom::Tensor, which is a view, it keeps its memory alive.
// Copies share the elements, so write them before the tensor is sent.
class Tensor {
 public:
  using ElementType = DataType;

  struct Shape {
    Shape() = default;
    Shape(std::initializer_list<int> sizes) : dims(sizes) {}
    Shape(std::vector<int> sizes, bool dynamic = false)
        : dims(std::move(sizes)), is_dynamic(dynamic) {}
    int num_elements() const;

    std::vector<int> dims;
    bool is_dynamic = false;  // A model's input is resized to this shape.
  };

  // real = scale * (stored - zero_point).
  struct QuantizationParameters {
    QuantizationParameters() : QuantizationParameters(1, 0) {}
    QuantizationParameters(float step, int zero) : scale(step), zero_point(zero) {}

    float scale;
    int zero_point;
  };

  template <typename Void>
  class CpuView {
   public:
    explicit CpuView(Void* data) : data_(data) {}
    // Null when the tensor is on a device.
    template <typename T>
    auto* buffer() const {
      return static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data_);
    }

   private:
    Void* data_;
  };
  using CpuReadView = CpuView<const void>;
  using CpuWriteView = CpuView<void>;

  // Allocates cleared elements. No size may be negative, and they must number under 2^31.
  Tensor(ElementType type, Shape shape, QuantizationParameters quantization = {});
  // Uses `elements` in place. They must hold bytes() bytes, aligned for the type.
  Tensor(ElementType type, Shape shape, QuantizationParameters quantization, Buffer elements);
  // Names elements on a device. `owner` is released with the last copy of the tensor.
  Tensor(ElementType type, Shape shape, DeviceBuffer device, const std::shared_ptr<void>& owner);

  // A tensor of this type and shape over other elements. Allocates nothing.
  Tensor WithElements(Buffer elements) const { return {layout_, std::move(elements)}; }

  ElementType element_type() const { return layout_->type; }
  const Shape& shape() const { return layout_->shape; }
  const QuantizationParameters& quantization_parameters() const { return layout_->quantization; }
  int element_size() const { return static_cast<int>(BytesPerElement(element_type())); }
  size_t bytes() const { return layout_->bytes; }

  bool ready_on_cpu() const { return !device_; }
  DeviceBuffer device_buffer() const { return device_; }
  CpuReadView GetCpuReadView() const { return CpuReadView(elements_.get()); }
  CpuWriteView GetCpuWriteView() const { return CpuWriteView(elements_.get()); }

 private:
  struct Layout {
    ElementType type;
    Shape shape;
    QuantizationParameters quantization;
    size_t bytes;
  };

  Tensor(std::shared_ptr<const Layout> layout, Buffer elements)
      : layout_(std::move(layout)), elements_(std::move(elements)) {}

  std::shared_ptr<const Layout> layout_;
  Buffer elements_;
  DeviceBuffer device_;
};

}  // namespace lissom::calculators
