// Lowerings that learn what a node does by running its op on chosen inputs, and so need to know
// neither its options nor its arithmetic.

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "codegen/device/memory.h"
#include "codegen/lower.h"
#include "codegen/row_step.h"
#include "codegen/text.h"
#include "codegen/trial.h"

namespace lissom::codegen {
namespace {

bool IsOneOf(BuiltinOp code, std::initializer_list<BuiltinOp> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

// The inputs whose bytes the node moves. Empty if it may do anything else.
std::vector<int> MovedInputs(const Site& site) {
  using enum BuiltinOp;
  std::vector<int> moved;
  if (IsOneOf(site.op().code, {kConcatenation, kPack})) {
    moved.resize(site.input_count());
    std::iota(moved.begin(), moved.end(), 0);
  } else if (IsOneOf(site.op().code,
                     {kGather, kSlice, kSplitV, kStridedSlice, kTranspose, kUnpack})) {
    moved = {0};
  } else if (site.op().code == kSplit) {
    moved = {1};
  } else {
    return {};
  }
  for (int index = 0; index < site.input_count(); ++index) {
    if (!site.has_input(index)) return {};
    if (!std::ranges::binary_search(moved, index)) {
      if (!site.is_constant(index)) return {};
      continue;
    }
    const Tensor& input = site.input(index);
    if (BytesPerElement(input.type) == 0 || site.output_count() == 0) return {};
    // A concatenation may rescale its parts.
    const Quantization& result = site.output(0).quantization;
    if (input.quantization.scale() != result.scale() ||
        input.quantization.zero_point() != result.zero_point()) {
      return {};
    }
  }
  return moved;
}

// For each byte of each output, its position in the moved inputs laid end to end. Each run of the
// op carries one byte of the positions.
std::optional<std::vector<std::vector<uint32_t>>> TraceBytes(const Site& site,
                                                             const std::vector<int>& moved) {
  constexpr int kPositionBits = 24;
  size_t total = 0;
  for (const int input : moved) total += site.input(input).bytes;
  size_t written = 0;
  for (int output = 0; output < site.output_count(); ++output) written += site.output(output).bytes;
  if (std::max(total, written) > size_t{1} << kPositionBits) return std::nullopt;

  Trial trial(site);
  std::vector<std::vector<uint32_t>> sources(site.output_count());
  for (int shift = 0; shift < kPositionBits; shift += 8) {
    uint32_t position = 0;
    for (const int input : moved) {
      for (uint8_t& byte : trial.InputBytes(input))
        byte = static_cast<uint8_t>(position++ >> shift);
    }
    if (!trial.Run()) return std::nullopt;
    for (int output = 0; output < site.output_count(); ++output) {
      const std::span<const uint8_t> bytes = trial.OutputBytes(output);
      sources[output].resize(bytes.size());
      for (size_t i = 0; i < bytes.size(); ++i) sources[output][i] |= uint32_t{bytes[i]} << shift;
    }
  }
  return sources;
}

// Adds a run to those before it, unless it breaks their pattern.
bool Extend(compiled::Runs& runs, int32_t to, int32_t from, int32_t bytes) {
  if (runs.count == 0) runs = {.bytes = bytes, .to_offset = to, .from_offset = from};
  if (runs.count == 1) {
    runs.to_step = to - runs.to_offset;
    runs.from_step = from - runs.from_offset;
  }
  const int32_t index = runs.count++;
  return bytes == runs.bytes && to == runs.to_offset + index * runs.to_step &&
         from == runs.from_offset + index * runs.from_step;
}

struct Move {
  int output;
  int input;
  compiled::Runs runs;
};

// Nothing unless each output takes equally spaced runs from each input.
std::optional<std::vector<Move>> FindMoves(const Site& site, const std::vector<int>& moved) {
  const auto traced = TraceBytes(site, moved);
  if (!traced) return std::nullopt;
  std::vector<uint32_t> starts = {0};
  for (const int input : moved) starts.push_back(starts.back() + site.input(input).bytes);

  std::vector<Move> moves;
  for (int output = 0; output < site.output_count(); ++output) {
    const std::vector<uint32_t>& sources = (*traced)[output];
    std::vector<compiled::Runs> parts(moved.size());
    for (size_t begin = 0, end = 0; begin < sources.size(); begin = end) {
      const auto part = std::ranges::upper_bound(starts, sources[begin]) - starts.begin() - 1;
      do {
        ++end;
      } while (end < sources.size() && sources[end] == sources[end - 1] + 1 &&
               sources[end] < starts[part + 1]);
      if (!Extend(parts[part], begin, sources[begin] - starts[part], end - begin)) {
        return std::nullopt;
      }
    }
    for (size_t part = 0; part < parts.size(); ++part) {
      if (parts[part].count != 0) moves.push_back({output, moved[part], parts[part]});
    }
  }
  return moves;
}

std::string CopyStatement(const std::string& to, const std::string& from,
                          const compiled::Runs& runs) {
  if (runs.count == 1) {
    const auto at = [](const std::string& buffer, int32_t offset) {
      return offset == 0 ? buffer : Cat("As<char>(", buffer, ") + ", offset);
    };
    return Cat("Copy(", at(to, runs.to_offset), ", ", at(from, runs.from_offset), ", ", runs.bytes,
               ");\n");
  }
  return Cat("Copy(", to, ", ", from, ",\n     Runs{.count = ", runs.count,
             ", .bytes = ", runs.bytes, ", .to_offset = ", runs.to_offset,
             ", .to_step = ", runs.to_step, ", .from_offset = ", runs.from_offset,
             ", .from_step = ", runs.from_step, "});\n");
}

// The one input that an element-wise node's result varies with, if there is only one.
std::optional<int> VaryingInput(const Site& site) {
  using enum BuiltinOp;
  if (!IsOneOf(site.op().code, {kAbs,        kAdd,
                                kDequantize, kDiv,
                                kElu,        kExp,
                                kGelu,       kHardSwish,
                                kLeakyRelu,  kLog,
                                kLogistic,   kMaximum,
                                kMinimum,    kMul,
                                kQuantize,   kRelu,
                                kRelu0To1,   kRelu6,
                                kReluN1To1,  kRsqrt,
                                kSqrt,       kSquaredDifference,
                                kSub,        kTanh})) {
    return std::nullopt;
  }
  std::optional<int> varying;
  for (int input = 0; input < site.input_count(); ++input) {
    if (!site.has_input(input)) return std::nullopt;
    if (site.is_constant(input) && site.input(input).elements() == 1) continue;
    if (varying) return std::nullopt;
    varying = input;
  }
  return varying;
}

}  // namespace

bool LowerAsCopies(const Site& site) {
  using enum BuiltinOp;
  if (IsOneOf(site.op().code, {kBitcast, kExpandDims, kReshape, kSqueeze})) {
    site.Forward(0, site.InputBuffer(0));
    return true;
  }
  const std::vector<int> moved = MovedInputs(site);
  const auto moves = moved.empty() ? std::nullopt : FindMoves(site, moved);
  if (!moves) return false;
  Step step = site.NewStep();
  for (const auto& [output, input, runs] : *moves) {
    const size_t bytes = runs.bytes;
    const BufferId from = site.InputBuffer(input);
    if (bytes == site.input(input).bytes && bytes == site.output(output).bytes) {
      site.Forward(output, from);
      continue;
    }
    const BufferId to = site.OutputBuffer(output);
    step.code += CopyStatement(site.builder().name(to), site.builder().name(from), runs);
    step.reads.push_back(from);
    if (step.writes.empty() || step.writes.back() != to) step.writes.push_back(to);
  }
  if (!step.writes.empty()) site.builder().AddStep(std::move(step));
  return true;
}

bool LowerAsTable(const Site& site) {
  constexpr size_t kEntries = 256;
  const std::optional<int> varying = VaryingInput(site);
  if (!varying) return false;
  const Tensor& input = site.input(*varying);
  const Tensor& output = site.output(0);
  const size_t width = BytesPerElement(output.type);
  if ((input.type != DataType::kInt8 && input.type != DataType::kUInt8) || input.bytes == 0 ||
      CType(output.type).empty() || input.quantization.per_channel() ||
      output.quantization.per_channel()) {
    return false;
  }
  Trial trial(site);
  std::vector<uint8_t> table;
  for (size_t first = 0; first < kEntries; first += input.bytes) {
    std::ranges::generate(trial.InputBytes(*varying),
                          [next = first]() mutable { return static_cast<uint8_t>(next++); });
    // An op that refuses some values has to say so during inference.
    if (!trial.Run()) return false;
    const auto results =
        trial.OutputBytes(0).first(std::min(input.bytes, kEntries - first) * width);
    table.insert(table.end(), results.begin(), results.end());
  }

  Builder& builder = site.builder();
  const BufferId buffer = builder.AddConstant(Cat("k", site.name(), "Table"),
                                              "the result for each byte", output.type, table);
  RowStep step = RowStep::Elementwise(site, *varying);
  const std::string_view type = CType(output.type);
  step.Add("", Cat("LookUp(As<", type, ">(", builder.name(buffer), "), ", step.InputRow("uint8_t"),
                   ",\n       As<", type, ">(output), rows.size() * ", step.kernel.input_row_bytes,
                   ");"));
  return true;
}

}  // namespace lissom::codegen
