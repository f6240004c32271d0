#include "jni/graph/packets.h"

#include <algorithm>
#include <vector>

#include "lissom/calculators/detection.h"
#include "lissom/calculators/feeding.h"
#include "lissom/calculators/landmark.h"
#include "lissom/calculators/packet_json.h"
#include "lissom/calculators/rect.h"
#include "lissom/calculators/tensor.h"
#include "lissom/vision/crop.h"

namespace lissom::jni {
namespace {

namespace calc = calculators;

Method kBoolean("java/lang/Boolean", "valueOf", "static (Z)Ljava/lang/Boolean;");
Method kInteger("java/lang/Integer", "valueOf", "static (I)Ljava/lang/Integer;");
Method kLong("java/lang/Long", "valueOf", "static (J)Ljava/lang/Long;");
Method kFloat("java/lang/Float", "valueOf", "static (F)Ljava/lang/Float;");
Method kDouble("java/lang/Double", "valueOf", "static (D)Ljava/lang/Double;");
Method kBooleanValue("java/lang/Boolean", "booleanValue", "()Z");
Method kLongValue("java/lang/Number", "longValue", "()J");
Method kDoubleValue("java/lang/Number", "doubleValue", "()D");
Method kPicture("lissom/Picture", "<init>", "(II[B)V");

bool Is(const Object& value, const Method& box) {
  return Env().IsInstanceOf(value.get(), box.owner()) == JNI_TRUE;
}

// The first of the types that the stream takes, or an empty packet.
template <typename... Ts, typename Value>
Packet FirstAccepted(const Value& value, const TypeList& types) {
  Packet packet;
  static_cast<void>(
      ((calc::Accepts<Ts>(types) && (packet = MakePacket<Ts>(static_cast<Ts>(value)), true)) ||
       ...));
  return packet;
}

Object ToJava(bool value) { return kBoolean.CallStatic(value); }
Object ToJava(int value) { return kInteger.CallStatic(value); }
Object ToJava(int64_t value) { return kLong.CallStatic(value); }
Object ToJava(float value) { return kFloat.CallStatic(value); }
Object ToJava(double value) { return kDouble.CallStatic(value); }
Object ToJava(const std::string& text) { return NewString(text); }

template <typename Point>
Object ToJava(const calc::internal::LandmarkListFields<Point>& list) {
  std::vector<vision::Landmark> points;
  std::vector<float> visibility;
  for (const Point& point : list.landmark()) {
    points.push_back({point.x(), point.y(), point.z()});
    if (list.landmark(0).has_visibility()) visibility.push_back(point.visibility());
  }
  return NewLandmarks(points, visibility);
}

Object ToJava(const calc::NormalizedRect& rect) {
  return NewRegion(
      {rect.x_center(), rect.y_center(), rect.width(), rect.height(), rect.rotation()});
}

template <typename Box>
vision::Box BoxOf(const Box& box) {
  const auto left = static_cast<float>(box.xmin());
  const auto top = static_cast<float>(box.ymin());
  return {left, top, left + box.width(), top + box.height()};
}

Object ToJava(const calc::Detection& detection) {
  const calc::LocationData& place = detection.location_data();
  std::vector<float> keypoints;
  for (const auto& point : place.relative_keypoints())
    keypoints.insert(keypoints.end(), {point.x(), point.y()});
  return NewDetection(
      detection.score().empty() ? 0 : detection.score(0),
      detection.label_id().empty() ? -1 : detection.label_id(0),
      detection.label().empty() ? Object() : NewString(detection.label(0)),
      place.has_bounding_box() ? BoxOf(place.bounding_box()) : BoxOf(place.relative_bounding_box()),
      keypoints);
}

Object ToJava(const calc::Tensor& tensor) {
  Require(tensor.element_type() == DataType::kFloat32 && tensor.ready_on_cpu(),
          "a tensor is not float32 in host memory");
  return NewArray(
      std::span(tensor.GetCpuReadView().buffer<float>(), tensor.bytes() / sizeof(float)));
}

Object NewPicture(const vision::ImageView& image) {
  Check(vision::Validate(image));
  const auto [width, height] = image.upright_size();
  std::vector<uint8_t> pixels(size_t{4} * width * height);
  Check(vision::CropToImage(image, {}, {},
                            {vision::PixelFormat::kRgba, width, height, pixels.data()}));
  return kPicture.New(width, height, NewArray(pixels));
}
Object ToJava(const calc::Image& image) { return NewPicture(image.view()); }
Object ToJava(const calc::GpuBuffer& buffer) { return ToJava(buffer.image()); }
Object ToJava(const calc::ImageFrame& frame) { return NewPicture(frame.view()); }

template <typename T>
Object ToJava(const std::vector<T>& values) {
  return NewList(values, [](const T& value) { return ToJava(value); });
}

struct Reader {
  std::string_view kind;
  const std::type_info* type;
  Object (*read)(const Packet&);
};

template <typename T>
constexpr Reader Reads(std::string_view kind) {
  return {kind, &typeid(T), [](const Packet& packet) { return ToJava(packet.Get<T>()); }};
}

constexpr std::string_view kAnyKind = "JSON";
constexpr Reader kReaders[] = {
    Reads<bool>("BOOLEAN"),
    Reads<int>("INT"),
    Reads<int64_t>("LONG"),
    Reads<float>("FLOAT"),
    Reads<double>("DOUBLE"),
    Reads<std::string>("STRING"),
    Reads<calc::NormalizedLandmarkList>("LANDMARKS"),
    Reads<calc::LandmarkList>("LANDMARKS"),
    Reads<std::vector<calc::NormalizedLandmarkList>>("LANDMARK_LISTS"),
    Reads<std::vector<calc::LandmarkList>>("LANDMARK_LISTS"),
    Reads<calc::Detection>("DETECTION"),
    Reads<std::vector<calc::Detection>>("DETECTIONS"),
    Reads<calc::NormalizedRect>("REGION"),
    Reads<std::vector<calc::NormalizedRect>>("REGIONS"),
    Reads<std::vector<calc::Tensor>>("TENSORS"),
    Reads<calc::GpuBuffer>("PICTURE"),
    Reads<calc::Image>("PICTURE"),
    Reads<calc::ImageFrame>("PICTURE"),
};

const Reader* FindReader(std::string_view kind, const std::type_info& type) {
  const Reader* found = std::ranges::find_if(
      kReaders, [&](const Reader& reader) { return reader.kind == kind && *reader.type == type; });
  return found != std::end(kReaders) ? found : nullptr;
}

}  // namespace

void Check(const absl::Status& status) {
  if (status.ok()) return;
  const StatusCode code = absl::IsInvalidArgument(status)      ? StatusCode::kInvalidArgument
                          : absl::IsFailedPrecondition(status) ? StatusCode::kFailedPrecondition
                                                               : StatusCode::kUnsupported;
  throw Failure{code, std::string(status.message())};
}

Packet ValuePacket(const Object& value, std::string_view name, const TypeList& types) {
  Packet packet;
  if (Is(value, kBoolean)) {
    packet = FirstAccepted<bool>(kBooleanValue.CallFor(&JNIEnv::CallBooleanMethodA, value), types);
  } else if (Is(value, kInteger)) {
    packet = FirstAccepted<int, int64_t, float, double>(
        kLongValue.CallFor(&JNIEnv::CallLongMethodA, value), types);
  } else if (Is(value, kLong)) {
    packet = FirstAccepted<int64_t>(kLongValue.CallFor(&JNIEnv::CallLongMethodA, value), types);
  } else if (Is(value, kFloat)) {
    packet = FirstAccepted<float, double>(kDoubleValue.CallFor(&JNIEnv::CallDoubleMethodA, value),
                                          types);
  } else if (Is(value, kDouble)) {
    packet = FirstAccepted<double, float>(kDoubleValue.CallFor(&JNIEnv::CallDoubleMethodA, value),
                                          types);
  } else {
    packet = FirstAccepted<std::string>(value.Text(), types);
  }
  if (!packet.IsEmpty()) return packet;
  Fail(InvalidArgument("{} takes {}, not {}", name, calc::ListTypes(types), value.Text()));
}

Packet FramePacket(const Object& frame, std::shared_ptr<BorrowedFrame> owner, std::string_view name,
                   const TypeList& types, const GraphGpu& gpu) {
  const vision::ImageView view = ReadFrame(frame);
  Check(vision::Validate(view));
  if (!view.device) {
    const calc::Image image(view, owner);
    Packet packet = FirstAccepted<calc::Image, calc::GpuBuffer>(image, types);
    if (!packet.IsEmpty()) return packet;
    const Result<Packet> copy = calc::ImagePacket(view, std::move(owner), types);
    Check(copy.status().WithContext("{}", name));
    return *copy;
  }
  if (gpu == nullptr)
    Fail(FailedPrecondition("make the GraphRunner while the texture's EGL context is current"));
  const calc::GlTextureFrame texture(view, [gpu, owner = std::move(owner)]() mutable {
    gpu->WaitForCrops();
    owner.reset();
  });
  Packet packet = FirstAccepted<calc::GpuBuffer, calc::Image>(texture.image(), types);
  if (packet.IsEmpty()) packet = FirstAccepted<calc::GlTextureFrame>(texture, types);
  Require(!packet.IsEmpty(), "{} takes {}, not textures", name, calc::ListTypes(types));
  return packet;
}

void RequireKind(std::string_view kind, std::string_view name, const TypeList& types) {
  const auto is_of_kind = [&](const std::type_info* type) { return FindReader(kind, *type); };
  Require(kind == kAnyKind || types.empty() || std::ranges::any_of(types, is_of_kind),
          "{} carries {}, not PacketType.{}", name, calc::ListTypes(types), kind);
}

Object ReadPacket(std::string_view kind, const Packet& packet, const GraphGpu& gpu) {
  if (kind == kAnyKind) return NewString(Check(calc::PacketToJson(packet)));
  const Reader* reader = FindReader(kind, packet.Type());
  Require(reader != nullptr, "a packet holds {}, not PacketType.{}", packet.DebugTypeName(), kind);
  const calc::Image* image = packet.Holds<calc::GpuBuffer>()
                                 ? &packet.Get<calc::GpuBuffer>().image()
                             : packet.Holds<calc::Image>() ? &packet.Get<calc::Image>()
                                                           : nullptr;
  if (image == nullptr || !image->UsesGpu()) return reader->read(packet);
  return ToJava(*Check((gpu != nullptr ? gpu : calc::GpuResources::Default())->Download(*image)));
}

}  // namespace lissom::jni
