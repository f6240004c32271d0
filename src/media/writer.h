#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "lissom/base/result.h"
#include "media/channel.h"
#include "media/frame.h"
#include "media/output_file.h"
#include "media/reader.h"

namespace lissom::media {

class Encoder;

// Whether a Writer would take `path` for a picture or a video.
bool NamesMedia(const std::string& path);
// `name` if its extension is a format that holds this kind of input; otherwise with one added.
std::string NameForCopy(const std::string& name, MediaKind kind);

// Writes frames, upright, as a picture or a video. A thread converts, paints and encodes them.
class Writer {
 public:
  // Draws on an upright RGB copy of the frame.
  using Painter = std::function<void(const vision::MutableImage&)>;

  // The file's extension chooses the format. A pipe without one gets PNG if `source` is a photo,
  // and otherwise Matroska. A video takes its timing, colour tags and sound from `source`, which
  // may be null. `file` must outlive the writer.
  static Result<std::unique_ptr<Writer>> Open(OutputFile& file, const Reader* source);
  ~Writer();

  // An error may come from an earlier frame.
  Status Write(Frame frame, Painter painter = nullptr);
  // After this the file is ready to commit. Fails if there was no frame.
  Status Finish();

  // Something that the user should know, or nothing.
  const std::string& note() const { return note_; }

 private:
  struct Job {
    Frame frame;
    Painter painter;
  };

  explicit Writer(OutputFile& file);
  Status EncodeAll();

  OutputFile& file_;
  std::string note_;
  std::unique_ptr<Encoder> encoder_;
  Channel<Job> jobs_;
  bool has_frames_ = false;
  Status ending_;  // Set before the thread closes `jobs_`.
  std::thread thread_;
};

}  // namespace lissom::media
