#include "codegen/device/rows.h"

namespace lissom::compiled {
namespace {

// Gives up the rows of a stage's output that lie above `top`. Those not yet computed never will be.
void DropRowsAbove(int32_t top, const Stage& stage, ops::IndexRange& held) {
  if (top <= held.begin) return;
  if (top < held.end) {
    Copy(stage.output, As<char>(stage.output) + (top - held.begin) * stage.row_bytes,
         (held.end - top) * stage.row_bytes);
  }
  held = {top, std::max(held.end, top)};
}

}  // namespace

void PadRows(const PadLayer& layer, const void* input, int32_t first_row, ops::IndexRange rows,
             void* output) {
  const ops::WindowAxis& across = layer.window.x;
  const int32_t row_bytes = across.output * layer.output_pixel;
  std::memset(output, layer.fill, rows.size() * row_bytes);
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    const ops::IndexRange source = RowsRead(layer.window.y, y);
    if (source.size() == 0) continue;
    const int32_t start = across.padding * layer.output_pixel + layer.pixel_padding;
    Copy(output, input,
         Runs{.count = across.input,
              .bytes = layer.input_pixel,
              .to_offset = (y - rows.begin) * row_bytes + start,
              .to_step = layer.output_pixel,
              .from_offset = (source.begin - first_row) * across.input * layer.input_pixel,
              .from_step = layer.input_pixel});
  }
}

void RunInBands(const Stage& stage, const void* input, int32_t input_row_bytes) {
  char* const output = As<char>(stage.output);
  for (ops::IndexRange rows; rows.end < stage.window.output;) {
    const char* needed = As<char>(input) + RowsRead(stage.window, rows.end).begin * input_row_bytes;
    const auto fitting = static_cast<int32_t>((needed - output) / stage.row_bytes);
    rows = {rows.end, std::min(fitting, stage.window.output)};
    stage.run(input, 0, rows, output + rows.begin * stage.row_bytes);
  }
}

void RunChain(const Stage* stages, int count, const void* input, ops::IndexRange* held) {
  const int last = count - 1;
  while (held[last].end < stages[last].window.output) {
    // The latest stage that has all it needs for its next row.
    int ready = last;
    for (; ready > 0; --ready) {
      const ops::IndexRange needed = RowsRead(stages[ready].window, held[ready].end);
      DropRowsAbove(needed.begin, stages[ready - 1], held[ready - 1]);
      if (held[ready - 1].end >= needed.end) break;
    }
    const Stage& stage = stages[ready];
    const int32_t y = held[ready].end++;
    stage.run(ready > 0 ? stages[ready - 1].output : input, ready > 0 ? held[ready - 1].begin : 0,
              {y, y + 1}, As<char>(stage.output) + (y - held[ready].begin) * stage.row_bytes);
  }
}

}  // namespace lissom::compiled
