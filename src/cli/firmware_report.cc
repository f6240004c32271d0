// The model is loaded as firmware loads it, by the same code. Each allocation is noted with the
// size that it has there, and the list is then played to the allocator that firmware uses.

#include "cli/firmware_report.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "cli/console.h"
#include "lissom/host/dynamic_resolver.h"
#include "lissom/host/heap_allocator.h"
#include "lissom/micro/arena_interpreter.h"
#include "lissom/micro/tflite/tensor_mirrors.h"
#include "lissom/micro/tuned_ops.h"

namespace lissom::cli {
namespace {

class ArenaMeter final : public Allocator {
 public:
  void* Allocate(size_t bytes, size_t /*alignment*/) override { return AllocateRecords({bytes}); }
  void* AllocateRecords(Footprint size) override {
    void* block = heap_.Allocate(size.bytes, heap_.tensor_alignment());
    if (block == nullptr) return nullptr;
    call_of_block_[block] = calls_.size();
    calls_.push_back({size.firmware_bytes, calls_.size()});
    return block;
  }
  void Free(void* block, size_t bytes) override {
    calls_.push_back(calls_[call_of_block_.extract(block).mapped()]);
    heap_.Free(block, bytes);
  }
  size_t tensor_alignment() const override { return ArenaAllocator::kAlignment; }

  // For the calls so far.
  Result<size_t> NeededBytes() const {
    uint64_t room = 0;
    for (const Call& call : calls_) room += call.bytes + ArenaAllocator::kAlignment;
    room = std::min<uint64_t>(room, INT32_MAX);
    // Only the starts of freed blocks are ever touched.
    const auto buffer = std::make_unique_for_overwrite<uint8_t[]>(room);
    ArenaAllocator arena({buffer.get(), static_cast<size_t>(room)});
    std::vector<void*> blocks(calls_.size());
    for (size_t index = 0; index < calls_.size(); ++index) {
      const auto [bytes, allocation] = calls_[index];
      if (allocation != index) {
        arena.Free(blocks[allocation], bytes);
        continue;
      }
      blocks[index] = arena.Allocate(bytes, ArenaAllocator::kAlignment);
      if (blocks[index] == nullptr) return ResourceExhausted("it is past the limit of 2 GiB");
    }
    return arena.needed_bytes();
  }

 private:
  struct Call {
    size_t bytes;
    size_t allocation;  // This call's own index, or that of the call whose block it frees.
  };

  HeapAllocator heap_;
  std::vector<Call> calls_;
  std::unordered_map<void*, size_t> call_of_block_;
};

struct OpNames {
  const Op* portable;
  const Op* tuned;
  const Op* only_int8;
  const char* symbol;
  const char* method;
};

constexpr OpNames kOpNames[] = {
#define LISSOM_MICRO_CUSTOM(Method, symbol) \
  {&ops::symbol, &micro::symbol, &micro::only_int8::symbol, #symbol, #Method},
#define LISSOM_MICRO_BUILTIN(Method, NAME, symbol) LISSOM_MICRO_CUSTOM(Method, symbol)
#include "lissom/micro/tflite/ops.def"
#undef LISSOM_MICRO_BUILTIN
#undef LISSOM_MICRO_CUSTOM
};

// A C++ string literal. Octal escapes, unlike hexadecimal ones, end after three digits.
std::string Literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, static_cast<char>(c))
                        : Format("\\{}{}{}", c >> 6, c >> 3 & 7, c & 7);
  }
  return literal + '"';
}

// What a model's nodes ask for, and the ops that serve them.
struct Needs {
  std::map<const OpNames*, std::set<const Op*>> ops;
  std::set<std::string_view> own_ops;  // Custom ops that Lissom lacks.
};

// Without `loaded`, nothing is known of which nodes the int8 kernels fit.
Needs FindNeeds(const Model& model, Interpreter* loaded) {
  Needs needs;
  for (int index = 0; index < model.subgraph_count(); ++index) {
    const SubgraphDef graph = model.subgraph(index);
    for (int node = 0; node < graph.operator_count(); ++node) {
      const OpId id = graph.op(node).id();
      const OpNames* names = std::ranges::find_if(
          kOpNames, [&](const OpNames& entry) { return entry.portable->Matches(id); });
      if (names != std::end(kOpNames)) {
        needs.ops[names].insert(loaded != nullptr ? loaded->subgraph(index).node(node).op
                                                  : names->tuned);
      } else if (id.code == BuiltinOp::kCustom) {
        needs.own_ops.insert(id.custom_name);
      }
    }
  }
  return needs;
}

struct Listings {
  std::string lissom;
  std::string tflite_micro;
};

Listings Resolvers(const Needs& needs) {
  const size_t count = std::max<size_t>(needs.ops.size() + needs.own_ops.size(), 1);
  Listings code = {Format("  lissom::OpResolver<{}> resolver;\n", count),
                   Format("  tflite::MicroMutableOpResolver<{}> resolver;\n", count)};
  for (const auto& [names, used] : needs.ops) {
    const bool is_portable = used == std::set{names->portable};
    const bool is_int8 = !is_portable && used == std::set{names->only_int8};
    const char* space = is_portable ? "ops" : is_int8 ? "micro::only_int8" : "micro";
    code.lissom += Format("  LISSOM_TRY(resolver.Add(lissom::{}::{}));\n", space, names->symbol);
    code.tflite_micro +=
        Format("  resolver.Add{}({});\n", names->method,
               is_int8 ? Format("tflite::Register_{}_INT8()", names->portable->name()) : "");
  }
  for (const std::string_view name : needs.own_ops) {
    code.lissom += "  LISSOM_TRY(resolver.Add(your_op));  // " + Literal(name) + '\n';
    code.tflite_micro += "  resolver.AddCustom(" + Literal(name) + ", your_registration);\n";
  }
  return code;
}

// Whether an inference may take memory of its own.
bool GrowsInInference(Interpreter& interpreter) {
  for (int index = 0; index < interpreter.subgraph_count(); ++index) {
    const Subgraph& graph = interpreter.subgraph(index);
    if (graph.has_dynamic_tensors()) return true;
    for (int at = 0; at < graph.node_count(); ++at) {
      const Node& node = graph.node(at);
      const BuiltinOp code = node.op->code;
      if (code == BuiltinOp::kHashtableImport) return true;
      if (code == BuiltinOp::kAssignVariable && graph.is_prepared() &&
          !graph.is_constant(node.inputs[0])) {
        return true;
      }
    }
  }
  return false;
}

Result<Listings> Arenas(Interpreter& interpreter, ArenaMeter& meter) {
  const auto declare = [&](size_t bytes) {
    return Format("  alignas({}) static uint8_t arena[{}];\n", ArenaAllocator::kAlignment,
                  std::max<size_t>(bytes, 1));
  };
  LISSOM_ASSIGN(const size_t plain, meter.NeededBytes());
  const Subgraph& graph = interpreter.main_graph();
  micro::TensorMirrors ports(meter);
  LISSOM_TRY(ports.Show(graph, graph.inputs(), graph.outputs()));
  LISSOM_ASSIGN(const size_t with_ports, meter.NeededBytes());
  return Listings{declare(plain), declare(with_ports)};
}

}  // namespace

std::string FirmwareReport(const Model& model) {
  DynamicResolver resolver = DynamicResolver::WithAllOps();
  for (const OpNames& names : kOpNames) {
    if (names.tuned != names.portable) resolver.Add(*names.tuned);
  }
  ArenaMeter meter;
  Interpreter interpreter(meter);
  const Status status = StartInterpreter(interpreter, model.bytes(), resolver);
  const Listings resolvers = Resolvers(FindNeeds(model, status.ok() ? &interpreter : nullptr));
  const Result<Listings> arenas = status.ok() ? Arenas(interpreter, meter) : status;

  const Listings sizes = arenas.ok() ? *arenas : Listings();
  std::string text = "\nFirmware on a 32-bit target\n" + sizes.lissom + resolvers.lissom +
                     "\nThe same with TFLite Micro's names\n" + sizes.tflite_micro +
                     resolvers.tflite_micro;
  if (!arenas.ok()) {
    text += "\nFirmware arena size unknown: " + Printable(arenas.status().message()) + '\n';
  } else if (GrowsInInference(interpreter)) {
    text += "\nThese arenas only load the model: it takes more memory during inference.\n";
  }
  return text;
}

}  // namespace lissom::cli
