// lissom face

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/face_json.h"
#include "cli/json_string.h"
#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/face_mesh.h"
#include "media/files.h"
#include "media/folder.h"
#include "media/interrupt.h"
#include "media/output_file.h"
#include "media/reader.h"
#include "media/writer.h"

namespace lissom::cli {
namespace {

using media::OutputFile;
using media::Reader;

constexpr size_t kMaxInputsAhead = 4;

// Opens inputs in order, several at a time: decoding a photo takes far longer than inference.
class InputQueue {
 public:
  explicit InputQueue(std::span<const std::string> paths) : unopened_(paths) { Fill(); }

  Result<std::unique_ptr<Reader>> Next() {
    Result<std::unique_ptr<Reader>> reader = opening_.front().get();
    opening_.pop_front();
    Fill();
    return reader;
  }

 private:
  void Fill() {
    const size_t ahead =
        std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxInputsAhead);
    for (; !unopened_.empty() && opening_.size() < ahead; unopened_ = unopened_.subspan(1)) {
      opening_.push_back(std::async(std::launch::async, Reader::Open, unopened_.front()));
    }
  }

  std::span<const std::string> unopened_;
  std::deque<std::future<Result<std::unique_ptr<Reader>>>> opening_;
};

media::Writer::Painter MeshPainter(std::span<const Face> faces) {
  std::vector<std::vector<vision::Landmark>> meshes;
  for (const Face& face : faces) meshes.emplace_back(face.landmarks.begin(), face.landmarks.end());
  return [meshes = std::move(meshes)](const vision::MutableImage& image) {
    for (const auto& mesh : meshes) vision::DrawFaceMesh(image, mesh);
  };
}

Result<FaceLandmarkerOptions> ToOptions(const FaceArguments& arguments) {
  const bool is_group = arguments.search == "group";
  FaceLandmarkerOptions options = {
      .mode = arguments.mode == "image" ? FaceMode::kImage : FaceMode::kVideo,
      .max_faces = arguments.max_faces.value_or(is_group ? FaceLandmarkerOptions::kMaxFaces : 1),
      .iris_pass = arguments.iris_pass,
      .smoothing = !arguments.no_smoothing,
      .blendshapes = !arguments.no_blendshapes,
      .transform = !arguments.no_transform,
      .focal_length_px = arguments.focal_length_px,
      .threads = arguments.threads,
      .precision = arguments.precision,
      .gpu = {.use = arguments.backend == "gpu" ? GpuUse::kRequired : GpuUse::kOff},
      .bundle = arguments.bundle.value_or(""),
      .detector_model = arguments.detector.value_or("")};
  if (arguments.search != "short")
    options.search = is_group ? FaceSearch::kGroup : FaceSearch::kFullRange;
  const std::string model = arguments.model.value_or("");
  if (model.ends_with(".task")) {
    LISSOM_ENSURE(!arguments.bundle, "--model and --bundle both name a bundle; give one");
    options.bundle = model;
  } else {
    options.landmark_model = model;
  }
  return options;
}

// What was found in one input.
struct Tally {
  int64_t frames = 0;
  int64_t frames_with_faces = 0;
  int64_t most_faces = 0;
  int64_t dropped_frames = 0;  // A camera's.

  std::string Describe() const {
    if (most_faces == 0) return frames == 1 ? "no face" : Format("no face in {} frames", frames);
    if (frames == 1) return Count(most_faces, "face");
    return Format("{}{} in {} of {} frames", most_faces > 1 ? "up to " : "",
                  Count(most_faces, "face"), frames_with_faces, frames);
  }
};

class FaceCommand {
 public:
  explicit FaceCommand(const FaceArguments& arguments) : arguments_(arguments) {}

  Status Run() {
    LISSOM_ASSIGN(const FaceLandmarkerOptions options, ToOptions(arguments_));
    media::CatchInterrupts();
    LISSOM_TRY(ListInputs());
    LISSOM_TRY(OpenOutputs());
    InputQueue queue(paths_);  // Decodes while the models load.
    LISSOM_ASSIGN(landmarker_, FaceLandmarker::Create(options));

    size_t failures = 0;
    for (; position_ < paths_.size() && media::InterruptSignal() == 0; ++position_) {
      const Status status = ProcessInput(queue.Next());
      if (status.ok()) continue;
      if (!is_batch_ || json_failed_) return status;
      Report(status.message());
      ++failures;
    }
    if (finished_inputs_ > 0) LISSOM_TRY(OutputFile::Commit(outputs_));
    if (summarises_ && finished_inputs_ > 0 && !arguments_.out) {
      Report("add --json FILE to save the landmarks, or --out FILE to draw them");
    }

    if (failures > 0) return IoError("{} of {} failed", failures, Count(paths_.size(), "input"));
    if (media::InterruptSignal() == 0 || ended_on_camera_) return OkStatus();
    return Cancelled(finished_inputs_ > 0 ? "interrupted; the outputs hold what was done so far"
                                          : "interrupted; nothing was written");
  }

 private:
  Status ListInputs() {
    is_batch_ = arguments_.inputs.size() > 1;
    for (const std::string& input : arguments_.inputs) {
      if (!media::IsFolder(input)) {
        paths_.push_back(input);
        continue;
      }
      is_batch_ = true;
      LISSOM_ASSIGN(const std::vector<std::string> files, media::ListMedia(input));
      paths_.insert(paths_.end(), files.begin(), files.end());
    }
    for (const std::string& path : paths_) guard_.AddInput(path);
    for (const auto& model : {arguments_.model, arguments_.bundle, arguments_.detector}) {
      if (model) guard_.AddInput(*model);
    }
    return OkStatus();
  }

  Status OpenOutputs() {
    if (const std::optional<std::string>& out = arguments_.out) {
      out_is_folder_ = is_batch_ || media::IsFolder(*out) || out->ends_with('/');
      if (out_is_folder_) {
        LISSOM_ENSURE(media::IsFolder(*out) || out->ends_with('/') || !media::NamesMedia(*out),
                      "with several inputs --out must name a folder, not {}", *out);
        LISSOM_TRY(media::MakeFolder(*out));
      } else {
        LISSOM_ASSIGN(drawing(), guard_.Open(*out));
      }
    }
    summarises_ = !arguments_.json && OutputIsTerminal();
    if (arguments_.json || (!arguments_.out && !summarises_)) {
      LISSOM_ASSIGN(json(), guard_.Open(arguments_.json.value_or("-")));
      if (json()->is_terminal()) progress_.Disable();
    }
    return OkStatus();
  }

  Status ProcessInput(const Result<std::unique_ptr<Reader>>& opened) {
    if (media::InterruptSignal() != 0) return OkStatus();
    LISSOM_TRY(opened.status());
    Reader& reader = **opened;
    const std::string& path = paths_[position_];

    std::unique_ptr<OutputFile> own_drawing;
    if (out_is_folder_) {
      const std::string name = media::NameForCopy(media::FileName(path), reader.kind());
      LISSOM_ASSIGN(own_drawing, guard_.Open(media::JoinPath(*arguments_.out, name)));
    }
    OutputFile* file = out_is_folder_ ? own_drawing.get() : drawing().get();
    std::unique_ptr<media::Writer> writer;
    if (file != nullptr) {
      LISSOM_ASSIGN(writer, media::Writer::Open(*file, &reader));
      if (!writer->note().empty()) Report(writer->note());
    }

    LISSOM_ASSIGN(const Tally tally, ProcessFrames(reader, writer.get()));
    if (tally.frames == 0) return OkStatus();  // Interrupted.
    if (writer != nullptr) LISSOM_TRY(writer->Finish());
    LISSOM_TRY(OutputFile::Commit({&own_drawing, 1}));
    ++finished_inputs_;
    ended_on_camera_ = reader.kind() == media::MediaKind::kCamera;
    if (tally.dropped_frames > 0) {
      Report(Format("{}: dropped {} of {} frames", path, tally.dropped_frames,
                    tally.frames + tally.dropped_frames));
    }

    if (!summarises_) return OkStatus();
    Progress::Clear();
    const std::string drawn = file != nullptr ? ", drawn in " + file->path() : "";
    return media::Print(Printable(path + ": " + tally.Describe() + drawn) + '\n');
  }

  Result<Tally> ProcessFrames(Reader& reader, media::Writer* writer) {
    const std::string source = JsonString(paths_[position_]);
    landmarker_->Reset();
    for (Tally tally;;) {
      LISSOM_ASSIGN(const std::optional<media::Frame> frame, reader.Next());
      if (!frame) return tally;
      const Result<std::span<const Face>> faces =
          landmarker_->Process(frame->image, {.timestamp_us = frame->timestamp_us});
      LISSOM_TRY(faces.status().WithContext("{}", paths_[position_]));
      if (writer != nullptr) LISSOM_TRY(writer->Write(*frame, MeshPainter(*faces)));
      if (json() != nullptr) {
        const Status written = json()->Write(FaceJsonLine(source, *frame, *faces));
        json_failed_ = !written.ok();
        LISSOM_TRY(written);
      }
      tally.dropped_frames = frame->index - tally.frames++;
      tally.frames_with_faces += faces->empty() ? 0 : 1;
      tally.most_faces = std::max<int64_t>(tally.most_faces, std::ssize(*faces));
      progress_.Advance(FractionDone(reader.FractionAt(*frame)));
    }
  }

  std::optional<double> FractionDone(std::optional<double> of_this_input) const {
    if (!is_batch_) return of_this_input;
    return (static_cast<double>(position_) + of_this_input.value_or(0)) /
           static_cast<double>(paths_.size());
  }

  // Either may be null.
  std::unique_ptr<OutputFile>& json() { return outputs_[0]; }
  std::unique_ptr<OutputFile>& drawing() { return outputs_[1]; }

  const FaceArguments& arguments_;
  std::vector<std::string> paths_;
  bool is_batch_ = false;  // A bad input does not stop the rest.
  bool out_is_folder_ = false;
  bool summarises_ = false;
  media::OutputGuard guard_;
  std::array<std::unique_ptr<OutputFile>, 2> outputs_;
  std::unique_ptr<FaceLandmarker> landmarker_;
  Progress progress_;

  size_t position_ = 0;  // In paths_.
  size_t finished_inputs_ = 0;
  bool json_failed_ = false;
  bool ended_on_camera_ = false;  // An interrupt is a camera's normal end.
};

}  // namespace

Status Execute(const FaceArguments& arguments) { return FaceCommand(arguments).Run(); }

}  // namespace lissom::cli
