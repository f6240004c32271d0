#include "packets.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arguments.h"
#include "images.h"
#include "lifetime.h"
#include "lissom/calculators/feeding.h"
#include "lissom/calculators/gpu_buffer.h"
#include "lissom/calculators/gpu_service.h"
#include "lissom/calculators/image.h"
#include "lissom/calculators/landmark.h"
#include "lissom/calculators/packet_json.h"
#include "lissom/calculators/rect.h"
#include "lissom/calculators/tensor.h"

namespace lissom::python {
namespace {

using calculators::Accepts;
using calculators::GpuResources;
using calculators::Image;
using calculators::ImageFrame;
using calculators::LandmarkList;
using calculators::NormalizedLandmarkList;
using calculators::NormalizedRect;
using PacketTensor = calculators::Tensor;

// Parse<T>::From gives nothing for a value that does not have T's form.
template <typename T>
struct Parse {
  static std::optional<T> From(nb::handle value) {
    if (Array::Is(value) && std::is_arithmetic_v<T>) return std::nullopt;
    if constexpr (std::is_same_v<T, bool>) {
      if (value.type().is(ScalarType(DataType::kBool))) return static_cast<bool>(nb::bool_(value));
    }
    T parsed = {};
    return nb::try_cast(value, parsed) ? std::optional(std::move(parsed)) : std::nullopt;
  }
};

template <typename T>
struct Parse<std::vector<T>> {
  static std::optional<std::vector<T>> From(nb::handle value) {
    const bool is_row = std::is_arithmetic_v<T> && Array::Is(value) && Array(value).rank() == 1;
    if (!is_row && !nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) {
      std::optional<T> only = Parse<T>::From(value);
      return only ? std::optional(std::vector<T>{*std::move(only)}) : std::nullopt;
    }
    std::vector<T> items;
    for (const nb::handle each : value) {
      std::optional<T> item = Parse<T>::From(each);
      if (!item) return std::nullopt;
      items.push_back(*std::move(item));
    }
    return items;
  }
};

template <>
struct Parse<PacketTensor> {
  static std::optional<PacketTensor> From(nb::handle value) {
    if (!Array::Is(value)) return std::nullopt;
    const Array given(value);
    const DataType type = given.type().value_or(DataType::kString);
    if (type == DataType::kString) return std::nullopt;
    const Shape shape = given.shape();
    Check(TensorBytes(type, shape).status());
    const Array array = given.is_writable() ? given.Copy() : given.Contiguous();
    return PacketTensor(type, std::vector<int>(shape.begin(), shape.end()), {},
                        calculators::Buffer(Hold(array.object()), array.data()));
  }
};

template <typename List>
struct ParseLandmarks {
  static std::optional<List> From(nb::handle value) {
    if (!Array::Is(value)) return std::nullopt;
    const Array array = Array(value).Contiguous(DataType::kFloat32);
    if (array.rank() != 2 || (array.size(1) != 3 && array.size(1) != 5)) return std::nullopt;
    List list;
    const auto* row = reinterpret_cast<const float*>(array.data());
    for (int64_t index = 0; index < array.size(0); ++index, row += array.size(1)) {
      auto* point = list.add_landmark();
      point->set_x(row[0]);
      point->set_y(row[1]);
      point->set_z(row[2]);
      if (array.size(1) == 3) continue;
      point->set_visibility(row[3]);
      point->set_presence(row[4]);
    }
    return list;
  }
};
template <>
struct Parse<NormalizedLandmarkList> : ParseLandmarks<NormalizedLandmarkList> {};
template <>
struct Parse<LandmarkList> : ParseLandmarks<LandmarkList> {};

template <>
struct Parse<NormalizedRect> {
  static std::optional<NormalizedRect> From(nb::handle value) {
    if (!nb::isinstance<nb::dict>(value)) return std::nullopt;
    const auto field = [&](const char* name) {
      return Number<float>(name, value.attr("get")(name));
    };
    NormalizedRect rect;
    rect.set_x_center(field("x_center"));
    rect.set_y_center(field("y_center"));
    rect.set_width(field("width"));
    rect.set_height(field("height"));
    if (nb::borrow<nb::dict>(value).contains("rotation")) rect.set_rotation(field("rotation"));
    return rect;
  }
};

template <typename... T>
std::optional<Packet> ParseAnyOf(nb::handle value, const TypeList& types) {
  std::optional<Packet> packet;
  const auto take = [&]<typename Value>(std::optional<Value> parsed) {
    if (parsed) packet = MakePacket<Value>(*std::move(parsed));
    return packet.has_value();
  };
  static_cast<void>((... || (Accepts<T>(types) && take(Parse<T>::From(value)))));
  return packet;
}

bool TakesAsImage(nb::handle value, const TypeList& types) {
  if (IsImage(value)) return true;
  if (!types.empty()) {
    return Accepts<Image>(types) || Accepts<ImageFrame>(types) ||
           Accepts<calculators::GpuBuffer>(types);
  }
  if (!Array::Is(value)) return false;
  const Array array(value);
  return array.type() == DataType::kUInt8 && array.rank() == 3 && array.size(2) == 3;
}

template <typename Owner>
nb::object Keep(Owner owner) {
  return nb::capsule(new Owner(std::move(owner)), [](void* kept) noexcept {
    delete static_cast<Owner*>(kept);
    ReleaseDropped();
  });
}

// Convert(value, packet) gives a value's Python form; `packet` owns the value.

template <typename T>
  requires std::is_arithmetic_v<T>
nb::object Convert(T value, const Packet&) {
  return nb::cast(value);
}

template <typename Point>
nb::object Convert(const calculators::internal::LandmarkListFields<Point>& list, const Packet&) {
  const std::vector<Point>& points = list.landmark();
  const bool has_scores =
      !points.empty() && (points[0].has_visibility() || points[0].has_presence());
  const int columns = has_scores ? 5 : 3;
  const Array array = NewArray(DataType::kFloat32, {std::ssize(points), columns});
  auto* row = reinterpret_cast<float*>(array.data());
  for (const Point& point : points) {
    const std::array values = {point.x(), point.y(), point.z(), point.visibility(),
                               point.presence()};
    row = std::copy_n(values.begin(), columns, row);
  }
  return array.object();
}

nb::object Convert(const PacketTensor& tensor, const Packet& packet) {
  if (tensor.element_size() == 0) {
    Raise(PyExc_TypeError, "a {} tensor has no Python form", tensor.element_type());
  }
  const Shape shape(std::span(tensor.shape().dims));
  Check(shape.Check());
  if (!tensor.ready_on_cpu()) {
    const Array array = NewArray(tensor.element_type(), shape);
    uint8_t* const elements = array.data();
    Check(WithoutGil([&] { return GpuResources::Default()->Download(tensor, elements); }));
    return array.object();
  }
  return ViewAsArray(tensor.element_type(), shape, tensor.GetCpuReadView().buffer<uint8_t>(),
                     Keep(packet), /*writable=*/false);
}

nb::object ViewFrame(const ImageFrame& frame, nb::object owner) {
  const ptrdiff_t depth = frame.ByteDepth();
  const DataType type =
      depth == 1 ? DataType::kUInt8 : (depth == 2 ? DataType::kUInt16 : DataType::kFloat32);
  Shape shape = {frame.Height(), frame.Width()};
  if (frame.NumberOfChannels() != 1) shape.Append(frame.NumberOfChannels());
  const ptrdiff_t strides[] = {frame.WidthStep(), frame.NumberOfChannels() * depth, depth};
  return ViewAsArray(type, shape, frame.PixelData(), std::move(owner), /*writable=*/false, strides);
}

nb::object Convert(const ImageFrame& frame, const Packet& packet) {
  return ViewFrame(frame, Keep(packet));
}

nb::object Convert(const Image& image, const Packet&) {
  const auto frame = Unwrap(WithoutGil([&]() -> Result<std::shared_ptr<const ImageFrame>> {
    if (image.UsesGpu()) return GpuResources::Default()->Download(image);
    return image.GetImageFrameSharedPtr();
  }));
  if (frame == nullptr) Raise(PyExc_ValueError, "the packet's image is not valid");
  return ViewFrame(*frame, Keep(frame));
}

nb::object Convert(const calculators::GpuBuffer& buffer, const Packet& packet) {
  return Convert(buffer.image(), packet);
}

template <typename T>
nb::object Convert(const std::vector<T>& values, const Packet& packet) {
  nb::list items;
  for (const T& value : values) items.append(Convert(value, packet));
  return items;
}

// Gives an invalid object unless the packet holds one of these types, or a vector of one.
template <typename... T>
nb::object ConvertAnyOf(const Packet& packet) {
  nb::object value;
  const auto take = [&]<typename Value>(std::type_identity<Value>) {
    if (packet.Holds<Value>()) value = Convert(packet.Get<Value>(), packet);
    return value.is_valid();
  };
  static_cast<void>(
      (... || (take(std::type_identity<T>()) || take(std::type_identity<std::vector<T>>()))));
  return value;
}

}  // namespace

Packet ToPacket(nb::handle value, const TypeList& types, const char* port) {
  if (TakesAsImage(value, types)) {
    const Pixels pixels = ReadPixels(value, Copying::kIfWritable);
    const std::shared_ptr<const void> owner = pixels.Lend();
    const Result<Packet> packet =
        WithoutGil([&] { return calculators::ImagePacket(pixels.view, owner, types); });
    Check(packet.status().WithContext("{}", port));
    return *packet;
  }
  std::optional<Packet> packet =
      ParseAnyOf<bool, int, int64_t, uint64_t, double, float, std::string,
                 std::vector<PacketTensor>, PacketTensor, NormalizedLandmarkList, LandmarkList,
                 NormalizedRect, std::vector<NormalizedLandmarkList>, std::vector<NormalizedRect>,
                 std::vector<int>, std::vector<float>, std::pair<int, int>, std::array<float, 4>,
                 std::array<float, 16>>(value, types);
  if (packet) return *std::move(packet);
  Raise(PyExc_TypeError, "{} takes {}, which this {} cannot become", port,
        types.empty() ? "a packet" : calculators::ListTypes(types), nb::inst_name(value).c_str());
}

nb::object FromPacket(const Packet& packet) {
  // These are too large for JSON, or would lose something in it.
  nb::object value = ConvertAnyOf<float, double, NormalizedLandmarkList, LandmarkList, PacketTensor,
                                  ImageFrame, Image, calculators::GpuBuffer>(packet);
  if (value.is_valid()) return value;
  const absl::StatusOr<std::string> json = calculators::PacketToJson(packet);
  if (!json.ok()) {
    Raise(PyExc_TypeError, "a packet of type {} has no Python form", packet.DebugTypeName());
  }
  return nb::module_::import_("json").attr("loads")(Text(*json));
}

}  // namespace lissom::python
