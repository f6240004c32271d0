// The one header that a calculator needs. It brings in no protobuf.
#pragma once

#include <memory>
#include <string_view>

#include "lissom/graph/calculator_context.h"
#include "lissom/graph/calculator_contract.h"
#include "lissom/graph/status_macros.h"

namespace lissom {

// A subclass also has `static absl::Status GetContract(CalculatorContract* cc)`. Each run makes a
// new instance. Calls to it never overlap, but may come from different threads. An error or an
// exception from any of them ends the run.
class CalculatorBase {
 public:
  virtual ~CalculatorBase() = default;

  // Called once the node's input side packets exist and the nodes that feed it are open.
  virtual absl::Status Open(CalculatorContext* /*cc*/) { return absl::OkStatus(); }
  // Called for each set of inputs. A node with outputs and no inputs is a source, and is called
  // until it returns tool::StatusStop().
  virtual absl::Status Process(CalculatorContext* cc) = 0;
  // Called whenever Open succeeded, even if the run has failed.
  virtual absl::Status Close(CalculatorContext* /*cc*/) { return absl::OkStatus(); }
};

struct CalculatorFactory {
  absl::Status (*get_contract)(CalculatorContract* cc);
  std::unique_ptr<CalculatorBase> (*create)();
};

// Configs that use a name registered twice are refused. Returns true, to initialise a static.
bool RegisterCalculator(std::string_view name, CalculatorFactory factory);

template <typename T>
bool RegisterCalculator(std::string_view name) {
  return RegisterCalculator(
      name, {[](CalculatorContract* cc) -> absl::Status { return T::GetContract(cc); },
             []() -> std::unique_ptr<CalculatorBase> { return std::make_unique<T>(); }});
}

// Registers a text config as the subgraph `name`. `text` must last as long as the program.
bool RegisterSubgraph(std::string_view name, std::string_view text);

}  // namespace lissom

// Registers a class, or an alias of one, under its unqualified name. In a static library, see
// lissom_keep_registrations in LissomProtos.cmake.
#define REGISTER_CALCULATOR(type)                                                   \
  [[maybe_unused]] static const bool LISSOM_JOIN(lissom_registered_, __COUNTER__) = \
      ::lissom::RegisterCalculator<type>(#type)

// `definition` is a text config, or a SubgraphBuilder (see graph_file.h).
#define REGISTER_SUBGRAPH(name, definition)                                         \
  [[maybe_unused]] static const bool LISSOM_JOIN(lissom_registered_, __COUNTER__) = \
      ::lissom::RegisterSubgraph(#name, definition)
