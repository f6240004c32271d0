#include "backends/gles/builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "backends/gles/layers/layers.h"
#include "lissom/runtime/memory_planner.h"

namespace lissom::gles {
namespace {

constexpr std::string_view kPrelude =
#include "shaders/prelude.glsl.inc"
    ;
constexpr std::string_view kReader =
#include "shaders/reader.glsl.inc"
    ;
constexpr std::string_view kWriter =
#include "shaders/writer.glsl.inc"
    ;
constexpr std::string_view kEach =
#include "shaders/each.glsl.inc"
    ;

constexpr int32_t kMaxGroups = 65535;
constexpr size_t kVectorBytes = 16;
// A cache line, so that concurrent dispatches never write to the same one.
constexpr size_t kArenaAlignment = 128;

std::string WithName(std::string_view code, std::string_view name) {
  std::string text;
  for (const char letter : code) text += letter == '$' ? name : std::string_view(&letter, 1);
  return text;
}

}  // namespace

std::string FloatText(float value) {
  if (std::abs(value) < 1e6F && value == static_cast<float>(static_cast<int32_t>(value))) {
    return "(" + std::to_string(static_cast<int32_t>(value)) + ".0)";
  }
  return "uintBitsToFloat(" + std::to_string(std::bit_cast<uint32_t>(value)) + "u)";
}

std::string CallText(std::string_view function, std::initializer_list<int64_t> arguments) {
  std::string text(function);
  const char* separator = "(";
  for (const int64_t argument : arguments) {
    text.append(std::exchange(separator, ", ")).append(std::to_string(argument));
  }
  return text + ")";
}

void Layer::Read(const char* name, int32_t tensor, int32_t channels, bool exact) {
  operands_.push_back({name, tensor, channels, /*is_written=*/false, exact});
}

void Layer::Write(const char* name, int32_t tensor, int32_t channels, bool exact) {
  operands_.push_back({name, tensor, channels, /*is_written=*/true, exact});
}

void Layer::WriteImage(int32_t tensor, const passes::ImageShape& shape, bool exact) {
  Write("Out", tensor, shape.channels, exact || !IsFeatureMap(shape));
  DefinePair("OUT_SIZE", shape.width, shape.height);
  Define("OUT_PIXELS", Pixels(shape));
  Define("OUT_SLICES", Slices(shape.channels));
  output_slices_ = Pixels(shape) * Slices(shape.channels);
}

void Layer::DefinePair(std::string_view name, int32_t x, int32_t y) {
  Define(name, CallText("ivec2", {x, y}));
}

void Layer::DefineWindow(const std::string& prefix, const ops::Window& window) {
  DefinePair(prefix + "_SOURCE", window.x.input, window.y.input);
  DefinePair(prefix + "_TAPS", window.x.taps, window.y.taps);
  DefinePair(prefix + "_STRIDE", window.x.stride, window.y.stride);
  DefinePair(prefix + "_DILATION", window.x.dilation, window.y.dilation);
  DefinePair(prefix + "_PADDING", window.x.padding, window.y.padding);
}

Layer::Parameters Layer::AddParameters(size_t count) {
  const size_t first = parameters_->size();
  parameters_->resize(first + 4 * count);
  return {static_cast<int32_t>(first / 4) - dispatch_.offsets.back(),
          std::span(*parameters_).subspan(first)};
}

void Layer::SetGroups(int32_t count, int32_t across) {
  const int32_t folds = DivideRoundingUp(count, kMaxGroups);
  dispatch_.groups = {static_cast<uint32_t>(DivideRoundingUp(count, folds)),
                      static_cast<uint32_t>(across), static_cast<uint32_t>(folds)};
}

void Layer::ComputeEach(std::string_view code) {
  Include(code);
  Include(kEach);
  SetGroups(DivideRoundingUp(output_slices_, kGroupSize));
}

Builder::Builder(Subgraph& graph, Precision precision)
    : graph_(graph), precision_(precision), values_(graph.tensor_count()) {}

Layer& Builder::AddLayer(std::string name, int32_t node) {
  ScheduleLayers();
  Layer& layer = layers_.emplace_back();
  layer.dispatch_.name = std::move(name);
  layer.dispatch_.node = node;
  layer.dispatch_.offsets.back() = static_cast<int32_t>(plan_.parameters.size() / 4);
  layer.parameters_ = &plan_.parameters;
  layer.Define("GROUP_SIZE", kGroupSize);
  layer.Define("LOWEST", "(-3.4028234e38)");
  return layer;
}

// Gives the layers added since the last call the earliest level at which their inputs are ready.
void Builder::ScheduleLayers() {
  for (; scheduled_ < layers_.size(); ++scheduled_) {
    Layer& layer = layers_[scheduled_];
    int32_t& level = layer.dispatch_.level;
    for (const Layer::Operand& operand : layer.operands_) {
      if (!operand.is_written) level = std::max(level, ValueOf(operand.tensor, false).ready);
    }
    for (const Layer::Operand& operand : layer.operands_) {
      if (!operand.is_written) continue;
      Value& value = ValueOf(operand.tensor, true);
      value.ready = std::max(value.ready, level + 1);
    }
  }
}

Builder::Value& Builder::ValueOf(int32_t index, bool is_written) {
  Value& value = values_[index];
  if (value.storage != -1) return value;
  value.storage = static_cast<int32_t>(storages_.size());
  Storage& storage = storages_.emplace_back(Storage{.elements = tensor(index).elements()});
  if (graph_.is_constant(index)) {
    storage.buffer = kParameters;
    storage.offset = parameter_bytes();
    plan_.parameters.resize(plan_.parameters.size() + size_t{4} * Slices(storage.elements));
    std::memcpy(&plan_.parameters[storage.offset / 4], tensor(index).data, tensor(index).bytes);
  } else if (!is_written) {
    MoveToPort(storage, index, /*is_written=*/false);
  }
  return value;
}

void Builder::MoveToPort(Storage& storage, int32_t index, bool is_written) {
  if (tensor(index).device) {
    storage.buffer = kOwnBufferCount + static_cast<int32_t>(plan_.bound.size());
    plan_.bound.push_back({index, is_written});
    return;
  }
  storage.buffer = is_written ? kResults : kUploads;
  storage.offset = plan_.buffer_bytes[storage.buffer];
  plan_.buffer_bytes[storage.buffer] += kVectorBytes * Slices(storage.elements);
  (is_written ? plan_.results : plan_.uploads).push_back({index, storage.offset});
}

Builder::Value Builder::Resolve(int32_t index) const {
  Value value = values_[index];
  while (storages_[value.storage].parent != -1) {
    value.offset += static_cast<int32_t>(storages_[value.storage].offset);
    value.storage = storages_[value.storage].parent;
  }
  return value;
}

Builder::Storage* Builder::Movable(int32_t index) {
  ScheduleLayers();
  ValueOf(index, false);
  Storage& storage = storages_[Resolve(index).storage];
  const bool is_alone = storage.elements == tensor(index).elements();
  return storage.buffer == kArena && is_alone ? &storage : nullptr;
}

void Builder::Alias(int32_t view, int32_t whole, int32_t offset) {
  ScheduleLayers();
  values_[view] = ValueOf(whole, false);
  values_[view].offset += offset;
}

bool Builder::Place(int32_t part, int32_t whole, int32_t offset) {
  Value& target = ValueOf(whole, true);
  Storage* const storage = Movable(part);
  if (storage == nullptr) return false;
  storage->parent = target.storage;
  storage->offset = offset;
  target.ready = std::max(target.ready, values_[part].ready);
  return true;
}

// An output is written in its place where possible. One that shares its storage is copied there.
void Builder::Export(int32_t index) {
  if (Storage* const storage = Movable(index)) return MoveToPort(*storage, index, true);
  const auto copy = static_cast<int32_t>(values_.size());
  values_.push_back({.storage = static_cast<int32_t>(storages_.size())});
  MoveToPort(storages_.emplace_back(Storage{.elements = tensor(index).elements()}), index, true);
  AddCopy(AddLayer("COPY", graph_.producer(index)), index, copy,
          WholeCopy(tensor(index).elements()), /*exact=*/true);
}

void Builder::ChooseHalves() {
  for (Storage& storage : storages_) storage.is_half = is_fast() && storage.buffer == kArena;
  for (const Layer& layer : layers_) {
    for (const Layer::Operand& operand : layer.operands_) {
      const Value value = Resolve(operand.tensor);
      // Two invocations cannot each write half of a word.
      const bool writes_singly = operand.is_written && (operand.channels | value.offset) % 4 != 0;
      if (operand.is_exact || writes_singly) storages_[value.storage].is_half = false;
    }
  }
}

Status Builder::PlanArena() {
  for (const Layer& layer : layers_) {
    for (const Layer::Operand& operand : layer.operands_) {
      Storage& storage = storages_[Resolve(operand.tensor).storage];
      storage.first_level = std::min(storage.first_level, layer.dispatch_.level);
      storage.last_level = std::max(storage.last_level, layer.dispatch_.level);
    }
  }
  std::vector<BufferUse> uses;
  std::vector<Storage*> owners;
  for (Storage& storage : storages_) {
    if (storage.buffer != kArena || storage.last_level == -1) continue;
    const size_t bytes = static_cast<size_t>(storage.elements) * (storage.is_half ? 2 : 4);
    uses.push_back({bytes, storage.first_level, storage.last_level});
    owners.push_back(&storage);
  }
  LISSOM_ASSIGN(const size_t bytes, PlanMemory(uses, kArenaAlignment, graph_.allocator()));
  plan_.buffer_bytes[kArena] = DivideRoundingUp(bytes, kVectorBytes) * kVectorBytes;
  for (size_t index = 0; index < uses.size(); ++index) owners[index]->offset = uses[index].offset;
  return OkStatus();
}

void Builder::Emit(Layer& layer) {
  Dispatch& dispatch = layer.dispatch_;
  std::string accessors;
  for (size_t slot = 0; slot < layer.operands_.size(); ++slot) {
    const Layer::Operand& operand = layer.operands_[slot];
    const Value value = Resolve(operand.tensor);
    const Storage& storage = storages_[value.storage];
    const size_t first = storage.offset / (storage.is_half ? 2 : 4) + value.offset;
    const bool is_vector = operand.channels % 4 == 0 && first % 4 == 0;
    dispatch.buffers[slot] = storage.buffer;
    dispatch.offsets[slot] = static_cast<int32_t>(is_vector ? first / 4 : first);
    const std::string name = operand.name;
    layer.Define(name + "_SLOT", static_cast<int64_t>(slot));
    layer.Define(name + "_CHANNELS", operand.channels);
    layer.Define(name + "_SLICES", Slices(operand.channels));
    layer.Define(name + "_IS_VECTOR", is_vector);
    layer.Define(name + "_IS_HALF", storage.is_half);
    accessors += WithName(operand.is_written ? kWriter : kReader, name);
  }
  dispatch.shader.Append(kPrelude).Append(accessors);
  for (const std::string_view code : layer.code_) dispatch.shader.Append(code);
}

Result<Plan> Builder::Finish(Indices outputs) {
  for (const int32_t output : outputs) Export(output);
  ScheduleLayers();
  ChooseHalves();
  LISSOM_TRY(PlanArena());
  plan_.buffer_bytes[kParameters] = parameter_bytes();
  std::multimap<int32_t, Layer*> by_level;
  for (Layer& layer : layers_) by_level.emplace(layer.dispatch_.level, &layer);
  for (const auto& [level, layer] : by_level) {
    Emit(*layer);
    plan_.dispatches.push_back(std::move(layer->dispatch_));
  }
  return std::move(plan_);
}

}  // namespace lissom::gles
