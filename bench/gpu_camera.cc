// Times a tracked frame on each path from a camera to landmarks. bench/gpu_camera.py drives it.
//
// Usage: gpu_camera_bench nv12|rgba WIDTH HEIGHT FRAMES full|fast, with a loop of frames on
// standard input. Prints whether the driver is software and its name, then a JSON line for each
// path.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/crop.h"
#include "lissom/vision_gl/texture.h"

namespace lissom {
namespace {

using vision::ImageView;
using vision::PixelFormat;

// The same frame in host memory, and as a texture of the camera's context.
struct Frame {
  std::vector<uint8_t> bytes;
  ImageView host;
  vision::Texture texture;
};

struct Path {
  const char* name;
  GpuUse use;
  bool takes_texture;
  std::shared_ptr<gles::Context> context;
  std::unique_ptr<FaceLandmarker> landmarker;
  gles::Counters at_start;
  gles::Counters at_end;
  std::vector<double> milliseconds;
  std::vector<double> last_points;  // x and y.
};

Result<std::vector<Frame>> ReadFrames(const gles::Scope& camera, PixelFormat format,
                                      vision::Size size) {
  LISSOM_TRY(ValidateSize(size));
  LISSOM_ENSURE(size.width % 2 == 0 && size.height % 2 == 0, "the sides must be even");
  const size_t pixels = size_t{1} * size.width * size.height;
  std::vector<uint8_t> rgba(pixels * 4);
  const vision::MutableImage converted = {PixelFormat::kRgba, size.width, size.height, rgba.data()};
  std::vector<Frame> frames;
  while (true) {
    std::vector<uint8_t> bytes(format == PixelFormat::kRgba ? pixels * 4 : pixels * 3 / 2);
    if (std::fread(bytes.data(), bytes.size(), 1, stdin) != 1) break;
    ImageView host = ImageView::Contiguous(format, bytes.data(), size.width, size.height);
    host.yuv_range = vision::YuvRange::kFull;
    LISSOM_TRY(CropToImage(host, {}, {}, converted));
    LISSOM_ASSIGN(auto texture, vision::Texture::Create(camera, size, PixelFormat::kRgba));
    LISSOM_TRY(texture.Upload(camera, converted.view()));
    frames.push_back({std::move(bytes), host, std::move(texture)});
  }
  LISSOM_ENSURE(!frames.empty(), "there are no frames on standard input");
  LISSOM_TRY(camera.Finish());
  return frames;
}

Status Track(Path& path, const Frame& frame) {
  const auto begin = std::chrono::steady_clock::now();
  LISSOM_ASSIGN(const std::span<const Face> faces,
                path.landmarker->Process(path.takes_texture ? frame.texture.view() : frame.host));
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - begin;
  path.milliseconds.push_back(time.count());
  LISSOM_ENSURE(faces.size() == 1, "{} lost the face", path.name);
  path.last_points.clear();
  for (const vision::Landmark& point : faces[0].landmarks) {
    path.last_points.insert(path.last_points.end(), {point.x, point.y});
  }
  return OkStatus();
}

void PrintList(const char* key, const std::vector<double>& values) {
  std::printf(R"(, "%s": [)", key);
  for (size_t i = 0; i < values.size(); ++i) std::printf("%s%g", i == 0 ? "" : ", ", values[i]);
  std::printf("]");
}

void Print(const Path& path) {
  std::printf(R"({"path": "%s", "uses_gl": %d)", path.name,
              path.takes_texture || path.use != GpuUse::kOff);
  for (const auto& [key, field] : {std::pair("dispatches", &gles::Counters::dispatches),
                                   std::pair("uploaded", &gles::Counters::uploaded_bytes),
                                   std::pair("downloaded", &gles::Counters::downloaded_bytes)}) {
    std::printf(R"(, "%s": %.0f)", key,
                static_cast<double>(path.at_end.*field - path.at_start.*field));
  }
  PrintList("milliseconds", path.milliseconds);
  PrintList("points", path.last_points);
  std::printf("}\n");
}

Status Run(PixelFormat format, vision::Size size, int count, Precision precision) {
  LISSOM_ENSURE(count > 0, "the number of frames must be positive");
  // It stays current, as an app's does, so the times include changing contexts.
  LISSOM_ASSIGN(const auto camera_context, gles::Context::CreateHeadless());
  LISSOM_ASSIGN(const gles::Scope camera, gles::Scope::Enter(*camera_context));
  LISSOM_ASSIGN(const std::vector<Frame> frames, ReadFrames(camera, format, size));

  Path paths[] = {{"CPU", GpuUse::kOff, false},
                  {"GPU with upload", GpuUse::kRequired, false},
                  {"GPU with a shared texture", GpuUse::kRequired, true},
                  {"CPU with a shared texture", GpuUse::kOff, true}};
  for (Path& path : paths) {
    LISSOM_ASSIGN(path.context, gles::Context::CreateShared());
    LISSOM_ASSIGN(path.landmarker, FaceLandmarker::Create(
                                       {.precision = precision, .gpu = {path.use, path.context}}));
    // The first detects, and drivers finish compiling at the first dispatch.
    for (int warm_up = 0; warm_up < 2; ++warm_up) LISSOM_TRY(Track(path, frames.back()));
    path.milliseconds.clear();
    path.at_start = path.context->counters();
  }
  // The paths take turns, in runs that are long enough for each to have the caches.
  constexpr int kRun = 50;
  for (int first = 0; first < count; first += kRun) {
    for (Path& path : paths) {
      for (int index = first; index < std::min(first + kRun, count); ++index) {
        LISSOM_TRY(Track(path, frames[index % frames.size()]));
      }
    }
  }

  // Tracking feeds each result into the next crop, so rounding grows over hundreds of frames. The
  // paths are compared on one more frame, which each sees afresh.
  for (Path& path : paths) {
    path.at_end = path.context->counters();
    path.landmarker->Reset();
    LISSOM_TRY(Track(path, frames.back()));
    path.milliseconds.pop_back();
  }

  const gles::Driver& driver = camera_context->driver();
  std::printf("%d %s, %s\n", driver.is_software, driver.renderer.c_str(), driver.version.c_str());
  for (const Path& path : paths) Print(path);
  return OkStatus();
}

}  // namespace
}  // namespace lissom

int main(int argc, char** argv) {
  const auto number = [&](int index) {
    return static_cast<int>(std::strtol(argv[index], nullptr, 10));
  };
  using namespace lissom;
  const auto is = [&](int index, std::string_view word) { return argv[index] == word; };
  const Status status =
      argc == 6
          ? Run(is(1, "nv12") ? PixelFormat::kNv12 : PixelFormat::kRgba, {number(2), number(3)},
                number(4), is(5, "fast") ? Precision::kFast : Precision::kFull)
          : InvalidArgument("usage: gpu_camera_bench nv12|rgba WIDTH HEIGHT FRAMES full|fast");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.c_str());
  return status.ok() ? 0 : 1;
}
