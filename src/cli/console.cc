#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>

namespace lissom::cli {
namespace {

constexpr auto kFirstDraw = std::chrono::milliseconds(400);
constexpr auto kRedraw = std::chrono::milliseconds(100);
constexpr size_t kBarCells = 24;
// Longer cells do not widen their column.
constexpr size_t kMaxColumnWidth = 60;

std::atomic<bool> bar_is_shown = false;

std::string Minutes(double seconds) {
  const auto whole = static_cast<int64_t>(std::min(seconds, 1e9));
  return Format(whole % 60 < 10 ? "{}:0{}" : "{}:{}", whole / 60, whole % 60);
}

size_t TerminalColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string Fixed(double value, int decimals) {
  std::array<char, 64> text = {};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

std::string Count(int64_t count, std::string_view noun) {
  return Format(count == 1 ? "{} {}" : "{} {}s", count, noun);
}

void AddToList(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

std::string Printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7F) {
      result += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      result += c;
    }
  }
  return result;
}

void Report(std::string_view message) {
  Progress::Clear();
  std::fprintf(stderr, "lissom: %s\n", Printable(message).c_str());
}

bool OutputIsTerminal() { return isatty(STDOUT_FILENO) != 0; }

void Table::AddRow(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::Render() const {
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxColumnWidth));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t padding = widths[i] - std::min(widths[i], row[i].size());
      const size_t before = alignment_[i] == 'r' ? padding : 0;
      text.append(2 + before, ' ').append(row[i]).append(padding - before, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

Progress::Progress() : enabled_(isatty(STDERR_FILENO) != 0), next_draw_(start_ + kFirstDraw) {}

void Progress::Advance(std::optional<double> fraction) {
  ++frames_;
  const Clock::time_point now = Clock::now();
  if (!enabled_ || now < next_draw_) return;
  next_draw_ = now + kRedraw;

  const double seconds = std::chrono::duration<double>(now - start_).count();
  std::string line = Format("{}, {} a second", Count(frames_, "frame"),
                            Fixed(static_cast<double>(frames_) / seconds, 0));
  if (fraction) {
    const double done = std::clamp(*fraction, 0.0, 1.0);
    std::string bar(static_cast<size_t>(done * kBarCells), '#');
    bar.resize(kBarCells, '-');
    line = Format("[{}] {}%  {}", bar, static_cast<int>(done * 100), line);
    if (done > 0) line += Format(", {} left", Minutes(seconds / done - seconds));
  } else {
    line += Format(", {}; Ctrl-C finishes", Minutes(seconds));
  }
  std::fprintf(stderr, "\r%s\x1b[K", line.substr(0, TerminalColumns() - 1).c_str());
  bar_is_shown = true;
}

void Progress::Clear() {
  if (bar_is_shown.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace lissom::cli
