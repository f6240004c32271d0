#include "media/pixels.h"

#include <optional>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

namespace lissom::media {
namespace {

using vision::PixelFormat;

std::optional<PixelFormat> ViewFormat(int format) {
  switch (format) {
    case AV_PIX_FMT_RGB24:
      return PixelFormat::kRgb;
    case AV_PIX_FMT_RGBA:
    case AV_PIX_FMT_RGB0:
      return PixelFormat::kRgba;
    case AV_PIX_FMT_BGR24:
      return PixelFormat::kBgr;
    case AV_PIX_FMT_BGRA:
    case AV_PIX_FMT_BGR0:
      return PixelFormat::kBgra;
    case AV_PIX_FMT_GRAY8:
      return PixelFormat::kGray;
    case AV_PIX_FMT_NV12:
      return PixelFormat::kNv12;
    case AV_PIX_FMT_NV21:
      return PixelFormat::kNv21;
    case AV_PIX_FMT_YUV420P:
    case AV_PIX_FMT_YUVJ420P:
    case AV_PIX_FMT_YUVA420P:
      return PixelFormat::kI420;
    default:
      return std::nullopt;
  }
}

int IsFullRange(const AVFrame& picture) { return picture.color_range == AVCOL_RANGE_JPEG ? 1 : 0; }

const int* Coefficients(const AVFrame& picture) {
  // In the order of vision::YuvMatrix.
  constexpr int kSpaces[] = {SWS_CS_ITU601, SWS_CS_ITU709, SWS_CS_BT2020};
  return sws_getCoefficients(kSpaces[static_cast<int>(MatrixOf(picture.colorspace))]);
}

}  // namespace

vision::YuvMatrix MatrixOf(AVColorSpace space) {
  switch (space) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_SMPTE240M:
      return vision::YuvMatrix::kBt709;
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return vision::YuvMatrix::kBt2020;
    default:
      return vision::YuvMatrix::kBt601;
  }
}

Result<Owned<AVFrame>> NewPicture(AVPixelFormat format, vision::Size size) {
  LISSOM_ASSIGN(Owned<AVFrame> picture, Own(av_frame_alloc()));
  picture->format = format;
  picture->width = size.width;
  picture->height = size.height;
  LISSOM_TRY(Check(av_frame_get_buffer(picture.get(), 0), "cannot hold the picture"));
  return picture;
}

Result<Frame> PixelConverter::ToFrame(Owned<AVFrame> decoded, Orientation orientation) {
  LISSOM_TRY(CheckSize(decoded->width, decoded->height));
  if (!ViewFormat(decoded->format)) {
    // HDR video only needs fewer bits, which is much cheaper than RGB.
    const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(AVPixelFormat(decoded->format));
    const bool is_420 =
        layout != nullptr && layout->log2_chroma_w == 1 && layout->log2_chroma_h == 1;
    LISSOM_ASSIGN(Owned<AVFrame> converted,
                  NewPicture(is_420 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_RGB24,
                             {decoded->width, decoded->height}));
    converted->colorspace = decoded->colorspace;
    converted->color_range = decoded->color_range;
    LISSOM_TRY(Convert(*decoded, *converted));
    decoded = std::move(converted);
  }

  vision::ImageView image = {
      .format = *ViewFormat(decoded->format),
      .width = decoded->width,
      .height = decoded->height,
      .rotation = orientation.rotation,
      .mirrored = orientation.mirrored,
      .yuv_matrix = MatrixOf(decoded->colorspace),
      .yuv_range = IsFullRange(*decoded) ? vision::YuvRange::kFull : vision::YuvRange::kLimited};
  for (int plane = 0; plane < vision::PlaneCount(image.format); ++plane) {
    image.planes[plane] = {decoded->data[plane], decoded->linesize[plane]};
  }
  return Frame{image, std::shared_ptr<const AVFrame>(std::move(decoded))};
}

Status PixelConverter::Convert(const AVFrame& from, AVFrame& to) {
  constexpr const char* kFailure = "cannot convert the pixels";
  const std::array<int, 10> settings = {
      from.format, from.width, from.height, from.colorspace, from.color_range,
      to.format,   to.width,   to.height,   to.colorspace,   to.color_range};
  if (scaler_ == nullptr || settings != settings_) {
    scaler_.reset();
    LISSOM_ASSIGN(Owned<SwsContext> scaler, Own(sws_alloc_context()));
    // The ranges must be set before initialisation, which chooses the code for them.
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int>>{
             {"src_format", from.format},
             {"srcw", from.width},
             {"srch", from.height},
             {"src_range", IsFullRange(from)},
             {"dst_format", to.format},
             {"dstw", to.width},
             {"dsth", to.height},
             {"dst_range", IsFullRange(to)},
             {"sws_flags", SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT}}) {
      av_opt_set_int(scaler.get(), name, value, 0);
    }
    LISSOM_TRY(Check(sws_init_context(scaler.get(), nullptr, nullptr), kFailure));

    int* ignored_table = nullptr;
    int from_range = 0;  // As initialisation settled them: grey is always full range.
    int to_range = 0;
    int brightness = 0;
    int contrast = 1 << 16;
    int saturation = 1 << 16;
    sws_getColorspaceDetails(scaler.get(), &ignored_table, &from_range, &ignored_table, &to_range,
                             &brightness, &contrast, &saturation);
    sws_setColorspaceDetails(scaler.get(), Coefficients(from), from_range, Coefficients(to),
                             to_range, brightness, contrast, saturation);
    scaler_ = std::move(scaler);
    settings_ = settings;
  }
  return Check(
      sws_scale(scaler_.get(), from.data, from.linesize, 0, from.height, to.data, to.linesize),
      kFailure);
}

}  // namespace lissom::media
