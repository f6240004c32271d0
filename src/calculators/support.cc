#include "calculators/support.h"

#include <google/protobuf/message.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lissom/tasks/model_search.h"
#include "lissom/vision/crop.h"

namespace lissom::calculators {

absl::Status RefuseUnknownFields(const google::protobuf::Message& options) {
  const google::protobuf::Reflection& reflection = *options.GetReflection();
  const google::protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(options);
  LISSOM_REQUIRE(unknown.empty(), "field {} of {} is not supported", unknown.field(0).number(),
                 options.GetTypeName());
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(options, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    const int count = field->is_repeated() ? reflection.FieldSize(options, field) : 1;
    for (int i = 0; i < count; ++i) {
      MP_RETURN_IF_ERROR(RefuseUnknownFields(field->is_repeated()
                                                 ? reflection.GetRepeatedMessage(options, field, i)
                                                 : reflection.GetMessage(options, field)));
    }
  }
  return absl::OkStatus();
}

void DeclareForwarded(CalculatorContract* cc, std::string_view tag) {
  for (int i = 0; i < cc->Inputs().NumEntries(tag); ++i) {
    cc->Outputs().Get(tag, i).SetSameAs(&cc->Inputs().Get(tag, i).SetAny());
  }
}

absl::Status RequireOneOf(const TagMap& ports, std::initializer_list<std::string_view> tags) {
  const auto count = std::ranges::count_if(tags, [&](auto tag) { return ports.HasTag(tag); });
  if (count == 1) return absl::OkStatus();
  const auto describe = [&](std::string* text, std::string_view tag) {
    text->append(ports.DescribePort(tag, 0));
  };
  return absl::InvalidArgumentError(
      absl::StrCat("connect exactly one of ", absl::StrJoin(tags, ", ", describe)));
}

absl::Status DeclareRectPort(PacketTypeSet& ports) {
  Accept<NormalizedRect>(ports, "NORM_RECT");
  Accept<std::vector<NormalizedRect>>(ports, "NORM_RECTS");
  Accept<Rect>(ports, "RECT");
  Accept<std::vector<Rect>>(ports, "RECTS");
  return RequireOneOf(ports, {"NORM_RECT", "NORM_RECTS", "RECT", "RECTS"});
}

bool AnyInputEmpty(const CalculatorContext* cc) {
  return std::ranges::any_of(cc->Inputs(), &InputStream::IsEmpty);
}

absl::StatusOr<std::string> FindFile(const CalculatorContext* cc, const std::string& path) {
  absl::StatusOr<std::string> found = cc->FindResource(path);
  if (found.ok()) return found;
  const Result<std::string> installed = FindModel(std::filesystem::path(path).filename().string());
  if (installed.ok()) return *installed;
  return absl::NotFoundError(
      absl::StrCat(found.status().message(), "; ", installed.status().c_str()));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  constexpr uintmax_t kMaxBytes = uintmax_t{2} << 30;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  LISSOM_REQUIRE(!error, "cannot read {}: {}", path, error.message());
  LISSOM_REQUIRE(size <= kMaxBytes, "{} has {} bytes; the limit is {}", path, size, kMaxBytes);
  std::string contents(size, '\0');
  std::ifstream file(path, std::ios::binary);
  LISSOM_REQUIRE(file.read(contents.data(), static_cast<std::streamsize>(size)), "cannot read {}",
                 path);
  return contents;
}

Image ImageOf(const Packet& packet) {
  if (packet.Holds<ImageFrame>()) return Image(SharedPtrWithPacket<ImageFrame>(packet));
  return packet.Holds<Image>() ? packet.Get<Image>() : packet.Get<GpuBuffer>().image();
}

vision::ImageView UncheckedViewOf(const Packet& packet) {
  if (packet.Holds<ImageFrame>()) return packet.Get<ImageFrame>().view();
  return (packet.Holds<Image>() ? packet.Get<Image>() : packet.Get<GpuBuffer>().image()).view();
}

absl::StatusOr<vision::ImageView> ViewOf(const Packet& packet) {
  const vision::ImageView view = UncheckedViewOf(packet);
  if (const Status status = vision::Validate(view); !status.ok()) {
    const ImageFormat::Format format = ImageOf(packet).image_format();
    LISSOM_REQUIRE(ImageFrame::IsVisionFormat(format),
                   "the image's format is {}; use SRGB, SRGBA, SBGRA or GRAY8",
                   ImageFormat::Format_Name(format));
    return ToAbslStatus(status);
  }
  return view;
}

ImageFormat::Format FrameFormatFor(const vision::ImageView& image) {
  return Image(image, nullptr).image_format();
}

absl::Status CopyUpright(const vision::ImageView& image, ImageFrame& frame) {
  const vision::MutableImage output = frame.mutable_view();
  if (image.format != output.format || image.rotation != vision::Rotation::k0 || image.mirrored ||
      image.device || image.planes[0].pixel_stride > vision::BytesPerPixel(image.format)) {
    return ToAbslStatus(vision::CropToImage(image, {}, {}, output));
  }
  const ptrdiff_t row_bytes = ptrdiff_t{1} * image.width * vision::BytesPerPixel(image.format);
  const ptrdiff_t stride = image.planes[0].row_stride != 0 ? image.planes[0].row_stride : row_bytes;
  for (int y = 0; y < image.height; ++y) {
    CopyBytes(output.data + y * output.row_stride, image.planes[0].data + y * stride, row_bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::span<const float>> FloatsOf(const Tensors& tensors, size_t index) {
  LISSOM_REQUIRE(index < tensors.size(), "{} tensors came, but {} are needed", tensors.size(),
                 index + 1);
  const Tensor& tensor = tensors[index];
  LISSOM_REQUIRE(tensor.element_type() == DataType::kFloat32, "tensor {} is {}, not float32", index,
                 tensor.element_type());
  LISSOM_REQUIRE(tensor.ready_on_cpu(), "tensor {} is on a device, not in host memory", index);
  return std::span(tensor.GetCpuReadView().buffer<float>(), tensor.bytes() / sizeof(float));
}

int32_t WholePixels(float value) {
  constexpr float kLimit = 1 << 30;
  return std::isnan(value) ? 0 : static_cast<int32_t>(std::clamp(value, -kLimit, kLimit));
}

void SetPlace(const vision::Region& region, NormalizedRect& rect) {
  rect.set_x_center(region.center_x);
  rect.set_y_center(region.center_y);
  rect.set_width(region.width);
  rect.set_height(region.height);
}

void SetPlace(const vision::Region& region, Rect& rect) {
  rect.set_x_center(WholePixels(region.center_x));
  rect.set_y_center(WholePixels(region.center_y));
  rect.set_width(WholePixels(region.width));
  rect.set_height(WholePixels(region.height));
}

vision::Box BoxOf(const LocationData& location) {
  const auto corners = [](const auto& box) {
    const auto left = static_cast<float>(box.xmin());
    const auto top = static_cast<float>(box.ymin());
    return vision::Box{left, top, left + box.width(), top + box.height()};
  };
  return location.has_bounding_box() ? corners(location.bounding_box())
                                     : corners(location.relative_bounding_box());
}

void SetBox(const vision::Box& box, LocationData& location) {
  const auto assign = [&](auto* fields, auto convert) {
    fields->set_xmin(convert(box.left));
    fields->set_ymin(convert(box.top));
    fields->set_width(convert(box.width()));
    fields->set_height(convert(box.height()));
  };
  if (location.has_bounding_box()) {
    assign(location.mutable_bounding_box(), [](float x) { return WholePixels(std::round(x)); });
  } else {
    location.set_format(LocationData::RELATIVE_BOUNDING_BOX);
    assign(location.mutable_relative_bounding_box(), std::identity());
  }
}

void SetKeypoints(const vision::Detection& detection, LocationData& location) {
  location.mutable_relative_keypoints()->resize(detection.keypoint_count);
  for (int i = 0; i < detection.keypoint_count; ++i) {
    location.mutable_relative_keypoints(i)->set_x(detection.keypoints[i].x);
    location.mutable_relative_keypoints(i)->set_y(detection.keypoints[i].y);
  }
}

Detection ToDetection(const vision::Detection& detection) {
  Detection result;
  result.add_label_id(detection.label);
  result.add_score(detection.score);
  SetBox(detection.box, *result.mutable_location_data());
  SetKeypoints(detection, *result.mutable_location_data());
  return result;
}

void ReadPoints(const NormalizedLandmarkList& list, std::vector<vision::Landmark>& points) {
  points.resize(list.landmark().size());
  std::ranges::transform(list.landmark(), points.begin(), [](const NormalizedLandmark& landmark) {
    return vision::Landmark{landmark.x(), landmark.y(), landmark.z()};
  });
}

}  // namespace lissom::calculators
