#pragma once

#include <cstddef>
#include <cstdint>

#include "lissom/micro/arena_allocator.h"
#include "lissom/micro/tflite/kernel_util.h"
#include "lissom/micro/tflite/profiler.h"
#include "lissom/micro/tflite/resolver.h"
#include "lissom/micro/tflite/tensor_mirrors.h"
#include "lissom/runtime/interpreter.h"

#define TFLITE_SCHEMA_VERSION (3)

namespace tflite {

// The first byte of a .tflite file.
class Model {
 public:
  Model() = delete;
  // 0 unless the bytes begin like a model.
  uint32_t version() const;
};

inline const Model* GetModel(const void* bytes) { return static_cast<const Model*>(bytes); }

// An arena that several interpreters can share. Each keeps its own tensors.
class MicroAllocator {
 public:
  // The result lies at the start of the arena; null if it does not fit.
  static MicroAllocator* Create(uint8_t* arena, size_t bytes);
  static size_t GetDefaultTailUsage(bool /*is_memory_planner_given*/) { return kOwnBytes; }

  void* AllocatePersistentBuffer(size_t bytes) { return arena_.AllocateRecords({bytes}); }
  size_t used_bytes() const { return arena_.needed_bytes(); }
  void PrintAllocations() const;

 private:
  friend class MicroInterpreter;
  static constexpr size_t kOwnBytes = sizeof(lissom::ArenaAllocator);

  explicit MicroAllocator(std::span<uint8_t> arena) : arena_(arena) {}

  lissom::ArenaAllocator arena_;
};
using RecordingMicroAllocator = MicroAllocator;

// Resource variables need no set-up, and live in the interpreter's arena; this only resets them.
class MicroResourceVariables {
 public:
  // Null if the allocator is null or full.
  static MicroResourceVariables* Create(MicroAllocator* allocator, int variable_count);
  TfLiteStatus ResetAll();

 private:
  friend class MicroInterpreter;
  lissom::Interpreter* interpreter_ = nullptr;
};

// Every argument of a constructor must outlive the interpreter. Failures are logged.
class MicroInterpreter final : private lissom::Resolver, private lissom::StepObserver {
 public:
  // Tensor indices.
  struct Ports : lissom::Indices {
    int32_t Get(size_t index) const { return (*this)[index]; }
  };

  MicroInterpreter(const Model* model, const MicroOpResolver& resolver, uint8_t* arena,
                   size_t arena_bytes, MicroResourceVariables* variables = nullptr,
                   MicroProfilerInterface* profiler = nullptr)
      : MicroInterpreter(model, resolver, {arena, arena_bytes}, nullptr, variables, profiler) {}
  MicroInterpreter(const Model* model, const MicroOpResolver& resolver, MicroAllocator* allocator,
                   MicroResourceVariables* variables = nullptr,
                   MicroProfilerInterface* profiler = nullptr)
      : MicroInterpreter(model, resolver, {}, allocator, variables, profiler) {}
  ~MicroInterpreter();

  // Not in TFLite Micro, whose GetModel takes no size. Call it before AllocateTensors for a model
  // that may be damaged: only then is verification kept inside the file.
  void SetModelSize(size_t bytes) { file_ = {file_.data(), bytes}; }

  // Verifies the model and gets it ready. Later calls give the first one's result.
  TfLiteStatus AllocateTensors();
  // Overwrites the inputs.
  TfLiteStatus Invoke();
  // Returns variables, and the state of ops, to how they started.
  TfLiteStatus Reset();
  TfLiteStatus initialization_status() const {
    return stage_ == Stage::kFailed ? kTfLiteError : kTfLiteOk;
  }

  Ports inputs() const;
  Ports outputs() const;
  size_t inputs_size() const { return inputs().size(); }
  size_t outputs_size() const { return outputs().size(); }
  // Null before AllocateTensors, or for an index out of range.
  TfLiteTensor* input(size_t index) { return Port(false, index); }
  TfLiteTensor* output(size_t index) { return Port(true, index); }
  TfLiteTensor* input_tensor(size_t index) { return input(index); }
  TfLiteTensor* output_tensor(size_t index) { return output(index); }
  // Also null if the tensor does not hold T.
  template <typename T>
  T* typed_input_tensor(int index) {
    return Typed<T>(input(index));
  }
  template <typename T>
  T* typed_output_tensor(int index) {
    return Typed<T>(output(index));
  }

  // The smallest arena that works. If memory ran out, the size that had been reached.
  size_t arena_used_bytes() const { return allocator_.used_bytes(); }
  const MicroAllocator& GetMicroAllocator() const { return allocator_; }
  // For custom ops, which get it from MicroContext::external_context.
  TfLiteStatus SetMicroExternalContext(void* payload);

 private:
  friend class MicroContext;
  enum class Stage : uint8_t { kNew, kReady, kFailed };

  // The Op for a TFLMRegistration from AddCustom. Its user_data points back here.
  struct CustomOp {
    lissom::Op op;
    const TFLMRegistration* registration;
    MicroInterpreter* owner;
  };
  // Freed after the Interpreter, whose nodes use them to the last.
  struct CustomOps {
    ~CustomOps();
    lissom::Allocator& allocator;
    std::span<CustomOp> all;
  };

  MicroInterpreter(const Model* model, const MicroOpResolver& resolver, std::span<uint8_t> arena,
                   MicroAllocator* shared, MicroResourceVariables* variables,
                   MicroProfilerInterface* profiler);

  template <typename T>
  static T* Typed(TfLiteTensor* tensor) {
    return tensor != nullptr && tensor->type == typeToTfLiteType<T>() ? GetTensorData<T>(tensor)
                                                                      : nullptr;
  }
  lissom::Status Start();
  lissom::Status MakeCustomOps();
  lissom::Status ShowPorts();
  TfLiteTensor* Port(bool is_output, size_t index);
  TfLiteStatus Report(const lissom::Status& status) const;

  const lissom::Op* Find(const lissom::OpId& id) const override;
  void BeginStep() override;
  void EndStep(std::string_view name, int node) override;

  lissom::Bytes file_;
  const MicroOpResolver& resolver_;
  MicroResourceVariables* variables_;
  MicroProfilerInterface* profiler_;
  void* external_context_ = nullptr;
  uint32_t event_ = 0;
  int next_node_ = 0;  // Of the inference that is being profiled.
  Stage stage_ = Stage::kNew;
  MicroAllocator own_allocator_;
  MicroAllocator& allocator_;
  CustomOps custom_ops_;
  lissom::Interpreter interpreter_;
  lissom::micro::TensorMirrors ports_;
};
using RecordingMicroInterpreter = MicroInterpreter;

}  // namespace tflite
