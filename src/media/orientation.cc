#include "media/orientation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

namespace lissom::media {
namespace {

using namespace std::string_view_literals;
using vision::Rotation;

constexpr std::string_view kExifPrefix = "Exif\0\0"sv;
constexpr uint64_t kOrientationTag = 0x0112;

// For the tag's values 1 to 8.
constexpr std::array<Orientation, 8> kExifOrientations = {{
    {Rotation::k0, false},
    {Rotation::k0, true},
    {Rotation::k180, false},
    {Rotation::k180, true},
    {Rotation::k90, true},
    {Rotation::k90, false},
    {Rotation::k270, true},
    {Rotation::k270, false},
}};

// As much of the range as there is.
std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

uint64_t Number(std::string_view bytes, uint64_t offset, uint64_t size, std::endian order) {
  const std::string_view field = Slice(bytes, offset, size);
  uint64_t value = 0;
  for (size_t i = 0; i < field.size(); ++i) {
    const size_t from = order == std::endian::big ? i : field.size() - 1 - i;
    value = value << 8 | static_cast<uint8_t>(field[from]);
  }
  return value;
}

// An EXIF block is a TIFF file. The prefix belongs only in JPEG, but writers add it elsewhere too.
Orientation ExifOrientation(std::string_view block) {
  if (block.starts_with(kExifPrefix)) block.remove_prefix(kExifPrefix.size());
  return TiffOrientation(block);
}

}  // namespace

Orientation TiffOrientation(std::string_view file) {
  constexpr uint64_t kEntryBytes = 12;
  constexpr uint64_t kLongType = 4;
  const std::endian order = file.starts_with("MM") ? std::endian::big : std::endian::little;
  const uint64_t directory = Number(file, 4, 4, order);
  const uint64_t entries = Number(file, directory, 2, order);
  for (uint64_t index = 0; index < entries; ++index) {
    const std::string_view entry = Slice(file, directory + 2 + index * kEntryBytes, kEntryBytes);
    if (Number(entry, 0, 2, order) != kOrientationTag) continue;
    const uint64_t value = Number(entry, 8, Number(entry, 2, 2, order) == kLongType ? 4 : 2, order);
    if (value >= 1 && value <= kExifOrientations.size()) return kExifOrientations[value - 1];
  }
  return {};
}

Orientation JpegOrientation(std::string_view file) {
  constexpr char kMarker = '\xFF';
  constexpr char kApp1 = '\xE1';
  constexpr char kStartOfScan = '\xDA';
  uint64_t at = 2;
  while (at + 4 <= file.size() && file[at] == kMarker && file[at + 1] != kStartOfScan) {
    if (file[at + 1] == kMarker) {  // Padding.
      ++at;
      continue;
    }
    const uint64_t size = Number(file, at + 2, 2, std::endian::big);
    const std::string_view payload = Slice(file, at + 4, std::max<uint64_t>(size, 2) - 2);
    if (file[at + 1] == kApp1 && payload.starts_with(kExifPrefix)) return ExifOrientation(payload);
    at += 2 + size;
  }
  return {};
}

Orientation PngOrientation(std::string_view file) {
  // A chunk is its size, name, payload and checksum.
  for (uint64_t at = 8; at < file.size();) {
    const uint64_t size = Number(file, at, 4, std::endian::big);
    if (Slice(file, at + 4, 4) == "eXIf") return ExifOrientation(Slice(file, at + 8, size));
    at += 12 + size;
  }
  return {};
}

Orientation WebpOrientation(std::string_view file) {
  // A chunk is its name, size and payload, padded to an even size.
  for (uint64_t at = 12; at < file.size();) {
    const uint64_t size = Number(file, at + 4, 4, std::endian::little);
    if (Slice(file, at, 4) == "EXIF") return ExifOrientation(Slice(file, at + 8, size));
    at += 8 + size + size % 2;
  }
  return {};
}

Orientation MatrixOrientation(const int32_t* matrix) {
  const bool mirrored = int64_t{matrix[0]} * matrix[4] < int64_t{matrix[1]} * matrix[3];
  // Where the stored x axis points after the turn, before any mirroring.
  const int64_t x = mirrored ? -int64_t{matrix[0]} : matrix[0];
  const int64_t y = matrix[1];
  if (std::abs(x) >= std::abs(y)) return {x < 0 ? Rotation::k180 : Rotation::k0, mirrored};
  return {y < 0 ? Rotation::k270 : Rotation::k90, mirrored};
}

}  // namespace lissom::media
