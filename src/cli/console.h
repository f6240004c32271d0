// Text for people.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lissom/base/status.h"

namespace lissom::cli {

// As Status formats its message: each `{}` takes the next argument.
template <typename... Args>
std::string Format(const char* format, const Args&... args) {
  return std::string(Status(StatusCode::kOk, format, args...).message());
}
std::string Fixed(double value, int decimals);
// "1 face", "2 faces".
std::string Count(int64_t count, std::string_view noun);
// Appends to a list that is separated by commas.
void AddToList(std::string& list, std::string_view item);

// With control characters written as \xNN, so that a name cannot act on the terminal.
std::string Printable(std::string_view text);

// Writes "lissom: <message>" to standard error, over any progress bar.
void Report(std::string_view message);
bool OutputIsTerminal();

// Columns of text, indented.
class Table {
 public:
  // One letter for each column: 'l' aligns it left and 'r' right.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  void AddRow(std::vector<std::string> cells);
  bool empty() const { return rows_.empty(); }
  std::string Render() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// A bar on standard error, if that is a terminal and the work takes a while.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  ~Progress() { Clear(); }

  // Counts one frame. `fraction` is how much of all the work is done, if that is known.
  void Advance(std::optional<double> fraction);
  // Makes room for other text. The bar comes back by itself.
  static void Clear();
  // For when the terminal is showing data.
  void Disable() { enabled_ = false; }

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
  int64_t frames_ = 0;
};

}  // namespace lissom::cli
