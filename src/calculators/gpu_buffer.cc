#include "lissom/calculators/gpu_buffer.h"

namespace lissom::calculators {

GlTextureFrame::GlTextureFrame(const vision::ImageView& texture, std::function<void()> release)
    : image_(texture, std::shared_ptr<const void>(nullptr, [done = std::move(release)](auto) {
               if (done) done();
             })) {}

}  // namespace lissom::calculators
