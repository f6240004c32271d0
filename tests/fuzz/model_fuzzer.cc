// Takes any bytes through verify, prepare and invoke: on the portable ops, then the CPU backend.

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "lissom/host/host_interpreter.h"
#include "lissom/ops/catalog.h"

namespace lissom {
namespace {

constexpr uint64_t kMemoryLimit = 2 << 20;
constexpr int64_t kWorkLimit = 20'000'000;
constexpr int64_t kWorkPerNode = 20'000;

// What the guarded ops need of the run in progress.
struct Trial {
  Interpreter* interpreter = nullptr;
  int64_t work = 0;
} trial;

// Tensors share one arena, and constants one file, where a sanitizer cannot see them overrun. This
// moves a tensor to a block of its own for as long as it lives.
class Isolated {
 public:
  Isolated(Tensor& tensor, bool is_output)
      : tensor_(tensor), home_(tensor.data), is_output_(is_output), copy_(new char[tensor.bytes]) {
    CopyBytes(copy_.get(), home_, tensor.bytes);
    tensor.data = copy_.get();
  }
  ~Isolated() {
    if (is_output_) CopyBytes(home_, copy_.get(), tensor_.bytes);
    tensor_.data = home_;
  }

 private:
  Tensor& tensor_;
  void* home_;
  bool is_output_;
  std::unique_ptr<char[]> copy_;
};

// No op does much more work than the product of its two largest tensors' sizes.
int64_t WorkOf(const Subgraph& graph, const Node& node) {
  std::vector<int64_t> sizes = {1, 1};
  for (const Indices tensors : {node.inputs, node.outputs}) {
    for (const int32_t tensor : tensors) {
      if (tensor != kNoTensor) sizes.push_back(graph.tensor(tensor).elements());
    }
  }
  std::ranges::sort(sizes, std::greater());
  return kWorkPerNode + sizes[0] * sizes[1];
}

Status RunGuarded(const void* params, RunContext& context) {
  OpServices& services = context.services();
  Subgraph& graph = trial.interpreter->subgraph(services.subgraph_index());
  const Node& node = graph.node(services.node_index());
  trial.work = std::min(trial.work + WorkOf(graph, node), kWorkLimit);
  if (trial.work == kWorkLimit) return ResourceExhausted("too much work");

  std::vector<std::unique_ptr<Isolated>> moved;
  const auto isolate = [&](Indices tensors, bool is_output) {
    for (const int32_t index : tensors) {
      if (index == kNoTensor || graph.tensor(index).data == nullptr) continue;
      if (graph.role(index) == TensorRole::kActivation ||
          graph.role(index) == TensorRole::kConstant) {
        moved.push_back(std::make_unique<Isolated>(graph.tensor(index), is_output));
      }
    }
  };
  isolate(node.inputs, false);
  isolate(node.outputs, true);
  const std::unique_ptr<char[]> scratch(new char[node.scratch_bytes]);
  RunContext isolated(context, scratch.get(), &services);
  const Status status = static_cast<const Op*>(services.op().user_data)->run(params, isolated);
  // Last first, because a node may read one tensor twice.
  while (!moved.empty()) moved.pop_back();
  return status;
}

DynamicResolver GuardedOps() {
  DynamicResolver resolver;
  for (const Op* op : ops::AllOps()) {
    Op guarded = *op;
    guarded.run = RunGuarded;
    guarded.user_data = op;
    resolver.Add(guarded);
  }
  return resolver;
}

// Inputs start as zeros, which are valid indices. These values are the file's own bytes.
void FillInputs(Interpreter& interpreter, Bytes file) {
  for (int index = 0; index < interpreter.input_count(); ++index) {
    Tensor& input = interpreter.input(index);
    for (size_t i = 0; input.data != nullptr && i < input.bytes; ++i) {
      input.as<uint8_t>()[i] = file[file.size() - 1 - i % file.size()];
    }
  }
}

void InvokeAndReadOutputs(Interpreter& interpreter) {
  if (!interpreter.Invoke().ok()) return;
  for (int index = 0; index < interpreter.output_count(); ++index) {
    const Tensor& output = interpreter.output(index);
    volatile uint8_t byte = 0;
    for (size_t i = 0; i < output.bytes; i += 61) byte = byte ^ output.as<uint8_t>()[i];
  }
}

// Returns whether it stayed within the limit on work.
bool Exercise(const ModelFile& file, bool use_cpu_backend) {
  static const DynamicResolver resolver = GuardedOps();
  auto created = HostInterpreter::CreateUnprepared(file, {.use_cpu_backend = use_cpu_backend,
                                                          .resolver = resolver,
                                                          .memory_limit_bytes = kMemoryLimit});
  if (!created.ok()) return false;
  Interpreter& interpreter = **created;
  trial = {&interpreter, 0};

  // A loop may run no op that counts work, so it is stopped by the clock.
  std::jthread watchdog;
  if (interpreter.subgraph_count() > 1) {
    watchdog = std::jthread([&](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      const auto stopped = [&] { return stop.stop_requested(); };
      std::condition_variable_any alarm;
      while (!alarm.wait_for(lock, stop, std::chrono::milliseconds(20), stopped)) {
        interpreter.Cancel();
      }
    });
  }

  if (!interpreter.Prepare().ok()) return false;
  InvokeAndReadOutputs(interpreter);
  FillInputs(interpreter, file.model().bytes());
  InvokeAndReadOutputs(interpreter);
  if (interpreter.input_count() > 0 && interpreter.input(0).rank() > 0) {
    Shape shape = interpreter.input(0).shape;
    shape.Set(0, int64_t{shape[0]} + 1);
    if (interpreter.ResizeInput(0, shape).ok() && interpreter.Prepare().ok()) {
      InvokeAndReadOutputs(interpreter);
    }
  }
  return trial.work < kWorkLimit;
}

}  // namespace
}  // namespace lissom

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto file = lissom::ModelFile::Borrow({data, size});
  // The backend's kernels count no work, so they get only the models that the portable ops finish.
  if (file.ok() && lissom::Exercise(*file, false)) lissom::Exercise(*file, true);
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Most of libFuzzer's own changes break the FlatBuffer. These replace one field with a boundary
// value, and are kept only if the file still verifies.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  // The last are the floats 1, -1, infinity, NaN and the largest.
  static constexpr uint32_t kWords[] = {
      0,   1,    2,          3,          4,          5,          9,
      64,  1000, 1U << 16,   1U << 30,   0x7FFFFFFF, 0x80000000, ~0U,
      ~1U, ~99U, 0x3F800000, 0xBF800000, 0x7F800000, 0x7FC00000, 0x7F7FFFFF};
  std::minstd_rand random(seed);
  if (size < 4 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  for (int attempt = 0; attempt < 20; ++attempt) {
    uint8_t* field = data + random() % (size / 4) * 4;
    uint32_t before = 0;
    std::memcpy(&before, field, 4);
    if (random() % 4 == 0) {
      field[random() % 4] = random() % lissom::kDataTypeCount;
    } else {
      std::memcpy(field, &kWords[random() % std::size(kWords)], 4);
    }
    if (lissom::ModelFile::Borrow({data, size}).ok()) break;
    std::memcpy(field, &before, 4);
  }
  return size;
}
