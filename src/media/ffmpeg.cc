#include "media/ffmpeg.h"

#include <dlfcn.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>

#include "media/frame.h"

namespace lissom::media {
namespace {

constexpr std::array kLibraryFiles = {
    LISSOM_FFMPEG_DIR "/libavcodec.so." AV_STRINGIFY(LIBAVCODEC_VERSION_MAJOR),
    LISSOM_FFMPEG_DIR "/libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
    LISSOM_FFMPEG_DIR "/libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR),
};

std::array<void*, kLibraryFiles.size()> handles;
thread_local std::array<char, 256> logged_error;

void KeepFirstError(void* /*context*/, int level, const char* format, va_list arguments) {
  if ((level & 0xFF) > AV_LOG_ERROR || HasLoggedError()) return;
  std::vsnprintf(logged_error.data(), logged_error.size(), format, arguments);
}

}  // namespace

Status Load(Library library) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (size_t index = 0; index <= static_cast<size_t>(library); ++index) {
    if (handles[index] != nullptr) continue;
    if (index == 0) av_log_set_callback(KeepFirstError);
    handles[index] = dlopen(kLibraryFiles[index], RTLD_LAZY);
    if (handles[index] == nullptr) return NotFound("cannot load FFmpeg: {}", dlerror());
  }
  return OkStatus();
}

void* FindSymbol(Library library, const char* name) {
  return dlsym(handles[static_cast<size_t>(library)], name);
}

void AvDeleter::operator()(AVFormatContext* format) const {
  if (format->iformat != nullptr) {
    avformat_close_input(&format);
  } else {
    avformat_free_context(format);
  }
}

void AvDeleter::operator()(AVIOContext* io) const {
  av_free(io->buffer);
  avio_context_free(&io);
}

bool HasLoggedError() { return logged_error[0] != '\0'; }

Status Check(int code, const char* what) {
  std::string cause = logged_error.data();
  logged_error[0] = '\0';
  if (code >= 0) return OkStatus();

  // Decoders have no error code of their own for a picture past `max_pixels`.
  int width = 0;
  int height = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): only shown to the user.
  if (std::sscanf(cause.c_str(), "Picture size %dx%d", &width, &height) == 2) {
    LISSOM_TRY(CheckSize(width, height));
  }
  cause.erase(cause.find_last_not_of(". \n") + 1);
  if (cause.empty()) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text = {};
    cause = av_make_error_string(text.data(), text.size(), code);
  }
  return IoError("{}: {}", what, cause);
}

}  // namespace lissom::media
