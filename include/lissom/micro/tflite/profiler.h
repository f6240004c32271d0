#pragma once

#include <cstdint>
#include <span>

#include "lissom/micro/tflite/platform.h"

namespace tflite {

// Told when each op begins and ends. The tag is the op's name.
class MicroProfilerInterface {
 public:
  virtual ~MicroProfilerInterface() = default;
  virtual uint32_t BeginEvent(const char* tag) = 0;
  virtual void EndEvent(uint32_t event_handle) = 0;
};

// Times events with GetCurrentTimeTicks, and reports with MicroPrintf.
class MicroProfiler : public MicroProfilerInterface {
 public:
  // Later ones are counted but not timed, until ClearEvents.
  static constexpr uint32_t kMaxEvents = 512;

  // `tag` must outlive the event.
  uint32_t BeginEvent(const char* tag) override;
  void EndEvent(uint32_t event_handle) override;
  void ClearEvents() { count_ = 0; }

  uint32_t GetTotalTicks() const;
  void Log() const;
  void LogCsv() const;
  void LogTicksPerTagCsv() const;

  TF_LITE_REMOVE_VIRTUAL_DELETE

 private:
  struct Event {
    const char* tag;
    uint32_t start;
    uint32_t ticks;
  };
  std::span<const Event> events() const;
  void LogDropped() const;

  Event events_[kMaxEvents] = {};
  uint32_t count_ = 0;
};

// One event, for as long as this lives. The profiler may be null.
class ScopedMicroProfiler {
 public:
  ScopedMicroProfiler(const char* tag, MicroProfilerInterface* profiler)
      : profiler_(profiler), event_(profiler != nullptr ? profiler->BeginEvent(tag) : 0) {}
  ScopedMicroProfiler(const ScopedMicroProfiler&) = delete;
  ~ScopedMicroProfiler() {
    if (profiler_ != nullptr) profiler_->EndEvent(event_);
  }

 private:
  MicroProfilerInterface* profiler_;
  uint32_t event_;
};

}  // namespace tflite
