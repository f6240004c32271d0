// What layers describe their dispatches to. It decides where each tensor lives, and in what form.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gles/plan.h"
#include "lissom/base/checked_math.h"
#include "passes/operation.h"

namespace lissom::gles {

// Invocations in most work groups: a whole wave on every vendor's GPUs. ES 3.1 guarantees 128.
inline constexpr int32_t kGroupSize = 64;
inline constexpr int32_t kMaxGroupSize = 128;

inline int32_t Slices(int32_t channels) { return DivideRoundingUp(channels, 4); }
inline int32_t Pixels(const passes::ImageShape& shape) {
  return shape.images * shape.height * shape.width;
}
// Only these are computed and stored in 16 bits. Vectors tend to be coordinates or statistics.
inline bool IsFeatureMap(const passes::ImageShape& shape) {
  return shape.height > 1 && shape.width > 1;
}

// GLSL for a float, exact whatever the locale.
std::string FloatText(float value);
// GLSL for `function(arguments)`.
std::string CallText(std::string_view function, std::initializer_list<int64_t> arguments);

// One dispatch being described.
class Layer {
 public:
  // Makes a tensor, seen as pixels of `channels`, available as shaders/reader.glsl describes.
  // Coordinates and indices must be `exact`. A layer has at most three operands.
  void Read(const char* name, int32_t tensor, int32_t channels, bool exact = false);
  void Write(const char* name, int32_t tensor, int32_t channels, bool exact);
  // Writes `Out`, and defines OUT_SIZE, OUT_PIXELS and OUT_SLICES.
  void WriteImage(int32_t tensor, const passes::ImageShape& shape, bool exact = false);

  void Define(std::string_view name, int64_t value) { dispatch_.shader.Define(name, value); }
  void Define(std::string_view name, std::string_view text) { dispatch_.shader.Define(name, text); }
  void DefinePair(std::string_view name, int32_t x, int32_t y);
  // <prefix>_SOURCE, _TAPS, _STRIDE, _DILATION and _PADDING.
  void DefineWindow(const std::string& prefix, const ops::Window& window);

  // Room for `count` vectors of four words, zeroed, and its index for Parameter(). The room is
  // valid until the next call.
  struct Parameters {
    int32_t index;
    std::span<uint32_t> words;
  };
  Parameters AddParameters(size_t count);

  // `code` must outlive the layer.
  void Include(std::string_view code) { code_.push_back(code); }
  // GroupIndex() counts up to at least `count`, and gl_WorkGroupID.y to `across`.
  void SetGroups(int32_t count, int32_t across = 1);
  // Includes `code`, and a main() that stores its Compute() for every slice of `Out`.
  void ComputeEach(std::string_view code);

 private:
  friend class Builder;

  struct Operand {
    const char* name;
    int32_t tensor;
    int32_t channels;
    bool is_written;
    bool is_exact;
  };

  Dispatch dispatch_;
  std::vector<uint32_t>* parameters_ = nullptr;
  std::vector<Operand> operands_;
  std::vector<std::string_view> code_;
  int32_t output_slices_ = 0;  // Over all pixels.
};

class Builder {
 public:
  Builder(Subgraph& graph, Precision precision);

  Subgraph& graph() const { return graph_; }
  const Tensor& tensor(int32_t index) const { return graph_.tensor(index); }
  bool is_fast() const { return precision_ == Precision::kFast; }
  size_t parameter_bytes() const { return plan_.parameters.size() * sizeof(uint32_t); }

  // Layers are added in a valid order, each complete before the next.
  Layer& AddLayer(std::string name, int32_t node);
  // Makes `view` the elements of `whole` from `offset` on, with no copy.
  void Alias(int32_t view, int32_t whole, int32_t offset);
  // Has the writers of `part` put it at `offset` in `whole`. False if it cannot move.
  bool Place(int32_t part, int32_t whole, int32_t offset);

  Result<Plan> Finish(Indices outputs);

 private:
  // Dense float32 values, or halves.
  struct Storage {
    int32_t elements = 0;
    int32_t buffer = kArena;
    int32_t parent = -1;  // A storage that it was placed in.
    size_t offset = 0;    // Elements into the parent, or else bytes into the buffer.
    bool is_half = false;
    int32_t first_level = INT32_MAX;
    int32_t last_level = -1;
  };
  // A tensor's place.
  struct Value {
    int32_t storage = -1;
    int32_t offset = 0;  // In elements.
    int32_t ready = 0;   // The first level that may read it.
  };

  // Gives the tensor a place if it has none. Inputs and constants are first seen when read.
  Value& ValueOf(int32_t tensor, bool is_written);
  // In a storage that has no parent.
  Value Resolve(int32_t tensor) const;
  // The tensor's storage, if that holds nothing else and is still in the arena.
  Storage* Movable(int32_t tensor);
  void MoveToPort(Storage& storage, int32_t tensor, bool is_written);
  void ScheduleLayers();
  void Export(int32_t tensor);
  void ChooseHalves();
  Status PlanArena();
  void Emit(Layer& layer);

  Subgraph& graph_;
  Precision precision_;
  Plan plan_;
  std::deque<Layer> layers_;
  size_t scheduled_ = 0;
  std::vector<Storage> storages_;
  std::vector<Value> values_;  // The graph's tensors, then copies of outputs.
};

}  // namespace lissom::gles
