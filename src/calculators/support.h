// What Lissom's own calculators share.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <numbers>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lissom/calculators/detection.h"
#include "lissom/calculators/gpu_buffer.h"
#include "lissom/calculators/image.h"
#include "lissom/calculators/landmark.h"
#include "lissom/calculators/rect.h"
#include "lissom/calculators/tensor.h"
#include "lissom/graph/calculator_framework.h"
#include "lissom/vision/detection.h"
#include "lissom/vision/draw.h"
#include "lissom/vision/landmarks.h"

// LISSOM_ENSURE, for functions that return an absl::Status or StatusOr.
#define LISSOM_REQUIRE(condition, ...)                                                       \
  do {                                                                                       \
    if (!(condition)) return ::lissom::ToAbslStatus(::lissom::InvalidArgument(__VA_ARGS__)); \
  } while (false)

namespace lissom::calculators {

using Tensors = std::vector<Tensor>;
using Detections = std::vector<Detection>;
using ImageSize = std::pair<int, int>;
// Row-major, from normalised crop coordinates to normalised image coordinates.
using Matrix4 = std::array<float, 16>;
// Left, top, right and bottom, as fractions of the padded image.
using Padding = std::array<float, 4>;

// Contracts.

// Fails if a binary config set fields that these messages lack. Text is refused by the parser.
absl::Status RefuseUnknownFields(const google::protobuf::Message& options);

// Declares a node whose outputs have its inputs' time, and checks its options.
template <typename Options>
absl::Status DeclareSynchronous(CalculatorContract* cc) {
  cc->SetTimestampOffset(0);
  return RefuseUnknownFields(cc->Options<Options>());
}

// Gives a type to the ports with this tag, if there are any. With `Accept`, there may be one.
template <typename... T>
void AcceptAll(PacketTypeSet& ports, std::string_view tag) {
  for (int i = 0; i < ports.NumEntries(tag); ++i) ports.Get(tag, i).SetOneOf<T...>();
}
template <typename... T>
void Accept(PacketTypeSet& ports, std::string_view tag) {
  if (ports.HasTag(tag)) ports.Tag(tag).SetOneOf<T...>();
}

// Declares outputs with the types of the inputs that have the same tag.
void DeclareForwarded(CalculatorContract* cc, std::string_view tag);

// Declares one or more inputs with this tag, each with an output.
template <typename T>
void DeclarePairs(CalculatorContract* cc, std::string_view tag) {
  for (int i = 0; i < std::max(1, cc->Inputs().NumEntries(tag)); ++i) {
    cc->Inputs().Get(tag, i).Set<T>();
    cc->Outputs().Get(tag, i).Set<T>();
  }
}

absl::Status RequireOneOf(const TagMap& ports, std::initializer_list<std::string_view> tags);
// Declares the one of NORM_RECT, NORM_RECTS, RECT and RECTS that must be connected.
absl::Status DeclareRectPort(PacketTypeSet& ports);

// Reading and sending.

// Null unless the port exists and has a packet.
template <typename T>
const T* Find(const InputStreamShardSet& ports, std::string_view tag, int index = 0) {
  const CollectionItemId id = ports.GetId(tag, index);
  return id.IsValid() && !ports.Get(id).IsEmpty() ? &ports.Get(id).Get<T>() : nullptr;
}
template <typename T>
const T* Find(const PacketSet& ports, std::string_view tag, int index = 0) {
  const CollectionItemId id = ports.GetId(tag, index);
  return id.IsValid() && !ports.Get(id).IsEmpty() ? &ports.Get(id).Get<T>() : nullptr;
}

// Overwrites `setting` if the port exists and has a packet.
template <typename T, typename Ports>
void Update(T& setting, const Ports& ports, std::string_view tag) {
  if (const T* value = Find<T>(ports, tag)) setting = *value;
}

// Whether a connected input has no packet. A node that needs them all then sends nothing.
bool AnyInputEmpty(const CalculatorContext* cc);

// Sends at the input's time, if the port exists.
template <typename T>
void Send(CalculatorContext* cc, std::string_view tag, T&& value, int index = 0) {
  if (const CollectionItemId id = cc->Outputs().GetId(tag, index); id.IsValid()) {
    cc->Outputs().Get(id).AddPacket(
        MakePacket<std::decay_t<T>>(std::forward<T>(value)).At(cc->InputTimestamp()));
  }
}

// Files.

// Under the graph's roots, or else by its last component among the installed models.
absl::StatusOr<std::string> FindFile(const CalculatorContext* cc, const std::string& path);
absl::StatusOr<std::string> ReadFile(const std::string& path);

// To and from the structs of lissom::vision.

// `packet` holds an ImageFrame, an Image or a GpuBuffer.
Image ImageOf(const Packet& packet);
vision::ImageView UncheckedViewOf(const Packet& packet);
absl::StatusOr<vision::ImageView> ViewOf(const Packet& packet);
// The format of a frame that keeps what `image` shows.
ImageFormat::Format FrameFormatFor(const vision::ImageView& image);
// Fills a frame that has the image's upright size.
absl::Status CopyUpright(const vision::ImageView& image, ImageFrame& frame);

// Fails unless the tensor exists and has float32 elements in host memory.
absl::StatusOr<std::span<const float>> FloatsOf(const Tensors& tensors, size_t index);

inline float Radians(double degrees) {
  return static_cast<float>(degrees * std::numbers::pi / 180);
}
inline vision::Color ColorOf(int red, int green, int blue) {
  const auto channel = [](int value) { return static_cast<uint8_t>(std::clamp(value, 0, 255)); };
  return {channel(red), channel(green), channel(blue)};
}
inline vision::Size SizeOf(const ImageSize& size) { return {size.first, size.second}; }
inline vision::Affine AffineOf(const Matrix4& m) { return {m[0], m[1], m[3], m[4], m[5], m[7]}; }
inline vision::Affine RemovalOf(const Padding& padding) {
  return vision::LetterboxRemoval({padding[0], padding[1], padding[2], padding[3]});
}

// A Rect gives a region in pixels.
template <typename Length>
vision::Region RegionOf(const internal::RectFields<Length>& rect) {
  return {static_cast<float>(rect.x_center()), static_cast<float>(rect.y_center()),
          static_cast<float>(rect.width()), static_cast<float>(rect.height()), rect.rotation()};
}
// These leave the rotation as it is. Pixels are rounded towards zero.
void SetPlace(const vision::Region& region, NormalizedRect& rect);
void SetPlace(const vision::Region& region, Rect& rect);
// Saturates, and gives 0 for NaN.
int32_t WholePixels(float value);

// In the units of the location's format.
vision::Box BoxOf(const LocationData& location);
// Keeps a location in pixels so, and makes any other relative.
void SetBox(const vision::Box& box, LocationData& location);
void SetKeypoints(const vision::Detection& detection, LocationData& location);
Detection ToDetection(const vision::Detection& detection);

void ReadPoints(const NormalizedLandmarkList& list, std::vector<vision::Landmark>& points);
// Sizes the list to the points and sets x, y and z, keeping any visibility and presence.
template <typename Point>
void SetPoints(std::span<const vision::Landmark> points,
               internal::LandmarkListFields<Point>& list) {
  list.mutable_landmark()->resize(points.size());
  Point* landmark = list.mutable_landmark()->data();
  for (const vision::Landmark& point : points) {
    landmark->set_x(point.x);
    landmark->set_y(point.y);
    landmark++->set_z(point.z);
  }
}

}  // namespace lissom::calculators
