#include "media/photo.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "media/ffmpeg.h"
#include "media/orientation.h"
#include "media/pixels.h"

namespace lissom::media {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kMaxPhotoBytes = int64_t{1} << 30;

struct PhotoFormat {
  std::string_view signature;  // '?' matches any byte.
  const char* name;
  AVCodecID codec;  // None if it is known only in order to be refused by name.
  Orientation (*orientation)(std::string_view file) = nullptr;
};

constexpr PhotoFormat kFormats[] = {
    {"\xFF\xD8\xFF"sv, "JPEG", AV_CODEC_ID_MJPEG, JpegOrientation},
    {"\x89PNG"sv, "PNG", AV_CODEC_ID_PNG, PngOrientation},
    {"RIFF????WEBP"sv, "WebP", AV_CODEC_ID_WEBP, WebpOrientation},
    {"BM?????????????\0\0\0"sv, "BMP", AV_CODEC_ID_BMP},
    {"II*\0"sv, "TIFF", AV_CODEC_ID_TIFF, TiffOrientation},
    {"MM\0*"sv, "TIFF", AV_CODEC_ID_TIFF, TiffOrientation},
    {"P5\n"sv, "PGM", AV_CODEC_ID_PGM},
    {"P6\n"sv, "PPM", AV_CODEC_ID_PPM},
    // FFmpeg would take these for MP4 files and, by version, miss their tiles or their rotation.
    {"????ftyphei"sv, "HEIC", AV_CODEC_ID_NONE},
    {"????ftypmif1"sv, "HEIF", AV_CODEC_ID_NONE},
    {"????ftypavif"sv, "AVIF", AV_CODEC_ID_NONE},
};

const PhotoFormat* FindFormat(std::string_view head) {
  for (const PhotoFormat& format : kFormats) {
    if (std::ranges::equal(
            format.signature, head.substr(0, format.signature.size()),
            [](char wanted, char found) { return wanted == '?' || wanted == found; })) {
      return &format;
    }
  }
  return nullptr;
}

bool IsAnimatedWebp(std::string_view head) {
  constexpr size_t kFlags = 20;
  constexpr char kAnimated = 0x02;
  return head.size() > kFlags && head.substr(8, 8) == "WEBPVP8X" && (head[kFlags] & kAnimated) != 0;
}

Result<Owned<AVFrame>> Decode(const PhotoFormat& format, std::string_view bytes) {
  LISSOM_TRY(Load(Library::kCodec));
  const AVCodec* codec = avcodec_find_decoder(format.codec);
  if (codec == nullptr) return Unsupported("this FFmpeg has no {} decoder", format.name);
  LISSOM_ASSIGN(const Owned<AVCodecContext> decoder, Own(avcodec_alloc_context3(codec)));
  decoder->max_pixels = kMaxPixels;
  // Otherwise the decoder fills in what it cannot read. The TIFF decoder would also refuse
  // every tag that it does not know.
  if (format.codec != AV_CODEC_ID_TIFF) decoder->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
  LISSOM_TRY(Check(avcodec_open2(decoder.get(), codec, nullptr), "cannot start the decoder"));

  LISSOM_ASSIGN(const Owned<AVPacket> packet, Own(av_packet_alloc()));
  LISSOM_TRY(Check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot read"));
  std::memcpy(packet->data, bytes.data(), bytes.size());

  LISSOM_ASSIGN(Owned<AVFrame> picture, Own(av_frame_alloc()));
  int code = avcodec_send_packet(decoder.get(), packet.get());
  if (code >= 0) code = avcodec_receive_frame(decoder.get(), picture.get());
  if (code == AVERROR(EAGAIN)) code = AVERROR_INVALIDDATA;
  const std::string failure =
      code == AVERROR_PATCHWELCOME
          ? std::string("FFmpeg cannot decode this kind of ") + format.name
          : std::string("the ") + format.name + " file is damaged or cut short";
  LISSOM_TRY(Check(code, failure.c_str()));
  return picture;
}

}  // namespace

bool IsPhoto(std::string_view head) { return FindFormat(head) != nullptr; }

Result<Frame> DecodePhoto(InputFile& file) {
  const PhotoFormat& format = *FindFormat(file.head());
  if (format.codec == AV_CODEC_ID_NONE || IsAnimatedWebp(file.head())) {
    return Unsupported("{}{} files are not supported; save the picture as JPEG or PNG",
                       format.codec == AV_CODEC_ID_NONE ? "" : "animated ", format.name);
  }
  LISSOM_ASSIGN(const std::string bytes, file.ReadAll(kMaxPhotoBytes));
  LISSOM_ASSIGN(Owned<AVFrame> picture, Decode(format, bytes));
  return PixelConverter().ToFrame(std::move(picture), format.orientation != nullptr
                                                          ? format.orientation(bytes)
                                                          : Orientation());
}

}  // namespace lissom::media
