#include "lissom/calculators/feeding.h"

#include <utility>

#include "lissom/calculators/gpu_buffer.h"
#include "lissom/vision/crop.h"

namespace lissom::calculators {

std::string ListTypes(const TypeList& types) {
  std::string list;
  for (const std::type_info* type : types) list += (list.empty() ? "" : " or ") + TypeName(*type);
  return list;
}

Result<Packet> ImagePacket(const vision::ImageView& pixels, std::shared_ptr<const void> owner,
                           const TypeList& types) {
  const bool as_image = Accepts<Image>(types);
  if (!as_image && !Accepts<ImageFrame>(types) && Accepts<GpuBuffer>(types)) {
    LISSOM_ASSIGN(const Packet image, ImagePacket(pixels, std::move(owner), {}));
    return MakePacket<GpuBuffer>(image.Get<Image>());
  }
  LISSOM_ENSURE(as_image || Accepts<ImageFrame>(types), "it takes {}, not images",
                ListTypes(types));
  LISSOM_TRY(vision::Validate(pixels));
  const Image image(pixels, std::move(owner));
  if (as_image && image.image_format() == ImageFormat::SRGB) return MakePacket<Image>(image);

  auto rgb = std::make_shared<ImageFrame>(ImageFormat::SRGB, image.width(), image.height());
  LISSOM_TRY(vision::CropToImage(pixels, {}, {}, rgb->mutable_view()));
  return as_image ? MakePacket<Image>(std::move(rgb)) : SharePacket(std::move(rgb));
}

}  // namespace lissom::calculators
