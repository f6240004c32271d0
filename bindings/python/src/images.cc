#include "images.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "arguments.h"
#include "lifetime.h"

namespace lissom::python {
namespace {

using vision::ImageView;
using vision::PixelFormat;
using vision::Plane;

struct Axis {
  int64_t size;
  int64_t stride;
};

// The stride of an axis of one element means nothing; `tight` takes its place.
Axis AxisOf(const Array& array, int axis, int64_t tight) {
  return {array.size(axis), array.size(axis) > 1 ? array.stride(axis) : tight};
}

// To an ImageView, a stride of 0 would mean tightly packed.
std::optional<Plane> PlaneOf(const uint8_t* data, Axis rows, Axis columns) {
  if (rows.stride == 0 || columns.stride <= 0 || columns.stride > INT32_MAX) return std::nullopt;
  return Plane{data, rows.stride, static_cast<int32_t>(columns.stride)};
}

int ChannelsOf(const Array& array) {
  return array.rank() == 2 ? 1 : static_cast<int>(std::min<int64_t>(array.size(2), INT32_MAX));
}

PixelFormat FormatFor(const Array& array) {
  const int channels = ChannelsOf(array);
  if (channels == 1) return PixelFormat::kGray;
  if (channels == 3 || channels == 4) return channels == 3 ? PixelFormat::kRgb : PixelFormat::kRgba;
  Raise(PyExc_ValueError,
        "an image has the shape (height, width) or (height, width, 1, 3 or 4), not {}",
        array.shape());
}

// Reversed channels become the other order, and reversed or swapped axes a mirror or a turn.
std::optional<ImageView> DescribePacked(const Array& array, PixelFormat format) {
  const int channels = ChannelsOf(array);
  if (channels != vision::BytesPerPixel(format)) {
    Raise(PyExc_ValueError, "an array of the shape {} is not {}", array.shape(),
          vision::PixelFormatName(format));
  }
  const uint8_t* data = array.data();
  if (channels > 1 && array.stride(2) != 1) {
    if (array.stride(2) != -1) return std::nullopt;
    const bool red_first = format == PixelFormat::kRgb || format == PixelFormat::kRgba;
    format = red_first ? PixelFormat::kBgr : PixelFormat::kRgb;
    data -= 2;
  }
  ImageView view = {.format = format};
  Axis columns = AxisOf(array, 1, channels);
  Axis rows = AxisOf(array, 0, columns.size * std::abs(columns.stride));
  const auto reverse = [&](Axis& axis) {
    data += (axis.size - 1) * axis.stride;
    axis.stride = -axis.stride;
  };
  if (std::abs(rows.stride) < std::abs(columns.stride)) {
    std::swap(rows, columns);
    view.rotation = columns.stride > 0 ? vision::Rotation::k90 : vision::Rotation::k270;
    reverse(columns.stride > 0 ? rows : columns);
  } else if (columns.stride < 0) {
    view.mirrored = true;
    reverse(columns);
  }
  const std::optional<Plane> plane = PlaneOf(data, rows, columns);
  if (!plane) return std::nullopt;
  view.width = static_cast<int32_t>(columns.size);
  view.height = static_cast<int32_t>(rows.size);
  view.planes[0] = *plane;
  return view;
}

// The chroma rows follow the luma rows, as OpenCV and PyAV store them.
std::optional<ImageView> DescribeStacked(const Array& array, PixelFormat format) {
  if (ChannelsOf(array) != 1 || array.size(0) % 3 != 0 || array.size(1) % 2 != 0) {
    Raise(PyExc_ValueError,
          "{} in one array has the shape (height * 3 / 2, width), with even sizes, not {}",
          vision::PixelFormatName(format), array.shape());
  }
  if (array.stride(1) != 1 || array.stride(0) != array.size(1)) return std::nullopt;
  return ImageView::Contiguous(format, array.data(), static_cast<int32_t>(array.size(1)),
                               static_cast<int32_t>(array.size(0) / 3 * 2));
}

std::optional<ImageView> DescribePlanes(const std::vector<Array>& planes, PixelFormat format) {
  const int count = vision::PlaneCount(format);
  if (std::ssize(planes) != count) {
    Raise(PyExc_ValueError, "{} has {} planes, not {}", vision::PixelFormatName(format), count,
          planes.size());
  }
  ImageView view = {.format = count == 3 ? PixelFormat::kYuv420 : format,
                    .width = static_cast<int32_t>(planes[0].size(1)),
                    .height = static_cast<int32_t>(planes[0].size(0))};
  bool is_described = true;
  for (int index = 0; index < count; ++index) {
    const Array& array = planes[index];
    Shape expected = {view.height, view.width};
    if (index > 0) expected = {(view.height + 1) / 2, (view.width + 1) / 2};
    if (index > 0 && count == 2) expected.Append(2);
    if (array.shape() != expected) {
      Raise(PyExc_ValueError, "plane {} must have the shape {}, not {}", index, expected,
            array.shape());
    }
    const Axis columns = AxisOf(array, 1, ChannelsOf(array));
    const std::optional<Plane> plane =
        PlaneOf(array.data(), AxisOf(array, 0, columns.size * columns.stride), columns);
    is_described &= plane && (array.rank() == 2 || array.stride(2) == 1);
    view.planes[index] = plane.value_or(Plane{});
  }
  return is_described ? std::optional(view) : std::nullopt;
}

std::optional<ImageView> Describe(const std::vector<Array>& planes, PixelFormat format) {
  if (planes.size() != 1) return DescribePlanes(planes, format);
  return (vision::PlaneCount(format) == 1 ? DescribePacked : DescribeStacked)(planes[0], format);
}

// A Pillow image converts to an array of its stored values, which may be palette indices or inks.
void CheckPillowMode(nb::handle value) {
  if (Array::Is(value) || !nb::hasattr(value, "getbands")) return;
  const std::string mode = nb::str(value.attr("mode")).c_str();
  if (mode == "L" || mode == "RGB" || mode == "RGBA" || mode == "RGBX") return;
  Raise(PyExc_ValueError, "the Pillow image has the mode {}; pass image.convert('RGB')", mode);
}

Array ReadPlane(nb::handle value) {
  CheckPillowMode(value);
  Array array(value);
  if (array.type() != DataType::kUInt8) {
    Raise(PyExc_TypeError, "an image must be an array of uint8, not {}",
          Array::Is(value) ? array.type_name() : nb::inst_name(value).c_str());
  }
  if (array.rank() != 2 && array.rank() != 3) {
    Raise(PyExc_ValueError, "an image has two or three axes, not {}", array.rank());
  }
  const auto side = [&](int axis) {
    return static_cast<int32_t>(std::min<int64_t>(array.size(axis), INT32_MAX));
  };
  Check(vision::ValidateSize({side(1), side(0)}));
  return array;
}

// Adds what a lissom.Image says to what its strides said.
void ApplySettings(nb::handle image, ImageView& view) {
  const int degrees = Number<int>("rotation", image.attr("rotation"));
  if (degrees % 90 != 0) {
    Raise(PyExc_ValueError, "rotation must be a multiple of 90, not {}", degrees);
  }
  // A turn after a mirror is the opposite turn before it.
  const int turns = static_cast<int>(view.rotation) + degrees / (view.mirrored ? -90 : 90);
  view.rotation = static_cast<vision::Rotation>(turns & 3);
  view.mirrored ^= Number<bool>("mirrored", image.attr("mirrored"));
  view.yuv_matrix = Choice<vision::YuvMatrix>("yuv_matrix", image.attr("yuv_matrix"),
                                              {"bt601", "bt709", "bt2020"});
  view.yuv_range =
      Choice<vision::YuvRange>("yuv_range", image.attr("yuv_range"), {"limited", "full"});
}

}  // namespace

bool Pixels::is_writable() const { return std::ranges::any_of(planes, &Array::is_writable); }

std::shared_ptr<const void> Pixels::Lend() const {
  nb::list arrays;
  for (const Array& plane : planes) arrays.append(plane.object());
  return Hold(arrays);
}

bool IsImage(nb::handle value) {
  return !Array::Is(value) &&
         nb::isinstance(value, nb::module_::import_("lissom.image").attr("Image"));
}

Pixels ReadPixels(nb::handle image, Copying copying) {
  const bool has_settings = IsImage(image);
  const nb::object source = has_settings ? nb::object(image.attr("pixels")) : nb::borrow(image);
  Pixels pixels;
  if (has_settings && nb::isinstance<nb::tuple>(source) && nb::len(source) > 0) {
    for (const nb::handle plane : source) pixels.planes.push_back(ReadPlane(plane));
  } else {
    pixels.planes.push_back(ReadPlane(source));
  }
  const nb::object name = has_settings ? nb::object(image.attr("format")) : nb::none();
  const PixelFormat format =
      name.is_none()
          ? FormatFor(pixels.planes[0])
          : Choice<PixelFormat>("format", name,
                                {"rgb", "rgba", "bgr", "bgra", "gray", "nv12", "nv21", "i420"});

  std::optional<ImageView> view = Describe(pixels.planes, format);
  if (!view || !vision::Validate(*view).ok() ||
      (copying == Copying::kIfWritable && pixels.is_writable())) {
    for (Array& plane : pixels.planes) plane = plane.Copy();
    pixels.is_copy = true;
    view = Describe(pixels.planes, format);
  }
  pixels.view = view.value();
  if (has_settings) ApplySettings(image, pixels.view);
  Check(vision::Validate(pixels.view));
  return pixels;
}

}  // namespace lissom::python
