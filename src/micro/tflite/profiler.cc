#include "lissom/micro/tflite/profiler.h"

#include <algorithm>
#include <cstring>

namespace tflite {

uint32_t MicroProfiler::BeginEvent(const char* tag) {
  if (count_ < kMaxEvents) events_[count_] = {tag, GetCurrentTimeTicks(), 0};
  return count_++;
}

void MicroProfiler::EndEvent(uint32_t event_handle) {
  if (event_handle >= kMaxEvents) return;
  events_[event_handle].ticks = GetCurrentTimeTicks() - events_[event_handle].start;
}

std::span<const MicroProfiler::Event> MicroProfiler::events() const {
  return {events_, std::min(count_, kMaxEvents)};
}

uint32_t MicroProfiler::GetTotalTicks() const {
  uint32_t total = 0;
  for (const Event& event : events()) total += event.ticks;
  return total;
}

void MicroProfiler::LogDropped() const {
  if (count_ > kMaxEvents) MicroPrintf("%u more were not timed", unsigned{count_ - kMaxEvents});
}

void MicroProfiler::Log() const {
  const uint64_t rate = std::max<uint32_t>(ticks_per_second(), 1);
  for (const Event& event : events()) {
    MicroPrintf("%s took %u ticks (%u ms).", event.tag, unsigned{event.ticks},
                static_cast<unsigned>(uint64_t{event.ticks} * 1000 / rate));
  }
  LogDropped();
}

void MicroProfiler::LogCsv() const {
  MicroPrintf(R"("Event","Tag","Ticks")");
  int index = 0;
  for (const Event& event : events())
    MicroPrintf("%d,%s,%u", index++, event.tag, unsigned{event.ticks});
  LogDropped();
}

void MicroProfiler::LogTicksPerTagCsv() const {
  MicroPrintf(R"("Tag","Ticks")");
  for (const Event& event : events()) {
    const auto has_tag = [&](const Event& other) { return std::strcmp(other.tag, event.tag) == 0; };
    if (std::any_of(events_, &event, has_tag)) continue;
    unsigned total = 0;
    for (const Event& other : events()) total += has_tag(other) ? other.ticks : 0;
    MicroPrintf("%s,%u", event.tag, total);
  }
  MicroPrintf("total,%u", unsigned{GetTotalTicks()});
  LogDropped();
}

}  // namespace tflite
