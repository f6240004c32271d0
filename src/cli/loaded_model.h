// What `run` and `bench` share: a model's graph, prepared for the arrays on the command line.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/owned_tensor.h"
#include "lissom/host/host_interpreter.h"
#include "media/output_file.h"

namespace lissom::cli {

// An input or an output.
struct Port {
  std::string name;  // The signature's name for it, or else the tensor's.
  std::string tensor_name;
};

// Matches "[NAME=]FILE" arguments to ports. Those without a name take the free ports in order.
// Returns a file or nothing for each port. `noun` is "input" or "output".
Result<std::vector<std::optional<std::string>>> AssignFiles(std::span<const std::string> arguments,
                                                            std::span<const Port> ports,
                                                            const char* noun);

// "float32 [1, ?, 3]", with any quantisation.
std::string DescribeTensor(const TensorDef& tensor);

class LoadedModel {
 public:
  enum class MissingInputs : uint8_t { kRefuse, kInvent };

  // Adds the files that it reads to `guard`.
  static Result<LoadedModel> Open(const ModelArguments& arguments, MissingInputs missing,
                                  media::OutputGuard& guard);

  // Call before each Invoke, which may reuse the inputs' memory.
  Status WriteInputs();

  HostInterpreter& interpreter() { return *interpreter_; }
  Subgraph& graph() { return *graph_; }
  const std::vector<Port>& outputs() const { return outputs_; }

 private:
  Status ChooseGraph(const std::optional<std::string>& key);

  std::unique_ptr<HostInterpreter> interpreter_;
  Subgraph* graph_ = nullptr;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<OwnedTensor> values_;  // One for each input.
};

}  // namespace lissom::cli
