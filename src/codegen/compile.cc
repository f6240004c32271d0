#include "codegen/compile.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "codegen/emit.h"
#include "codegen/lifetimes.h"
#include "codegen/lower.h"
#include "codegen/text.h"
#include "lissom/host/heap_allocator.h"
#include "lissom/ops/catalog.h"

namespace lissom::codegen {
namespace {

constexpr size_t kMaxNameLength = 64;

// NAME.h would hide a header of the C library, or CMake keeps the target's name for itself.
constexpr std::string_view kReservedNames =
    " all alloca assert clean complex ctype debug edit_cache endian errno features fenv float "
    "general help install inttypes limits locale malloc math memory newlib optimized package "
    "preinstall pthread rebuild_cache sched setjmp signal stdarg stdbool stddef stdint stdio "
    "stdlib string strings time uchar unistd wchar wctype ";

bool IsNameCharacter(unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); }

// Stands in for an op that only the device has. The outputs are as the model declares them.
struct UserOp {
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    for (int index = 0; index < context.output_count(); ++index) {
      const TensorDef declared = context.graph_def().tensor(context.def().outputs()[index]);
      LISSOM_TRY(context.SetOutput(index, declared.type(), declared.shape()));
    }
    return OkStatus();
  }
  static Status Run(const Params&, RunContext&) { return Unsupported("it runs on the device"); }
};

class CompilerResolver final : public Resolver {
 public:
  const Op* Find(const OpId& id) const override {
    static constexpr Op kUserOp = MakeOp<UserOp>("CUSTOM");
    const Op* op = FindOp(ops::AllOps(), id);
    return op == nullptr && id.code == BuiltinOp::kCustom ? &kUserOp : op;
  }
};

// The heap, which also tells the size of a block.
class MeasuringAllocator final : public Allocator {
 public:
  void* Allocate(size_t bytes, size_t alignment) override {
    void* block = heap_.Allocate(bytes, alignment);
    sizes_[block] = bytes;
    return block;
  }
  void Free(void* block, size_t bytes) override {
    sizes_.erase(block);
    heap_.Free(block, bytes);
  }
  size_t tensor_alignment() const override { return heap_.tensor_alignment(); }

  size_t SizeOf(const void* block) const { return sizes_.at(block); }

 private:
  HeapAllocator heap_;
  std::unordered_map<const void*, size_t> sizes_;
};

std::vector<NodeReport> ReportNodes(const Program& program, const Plan& plan) {
  std::vector<NodeReport> nodes;
  std::unordered_map<std::string_view, size_t> positions;
  for (const Group& group : plan.groups) {
    for (int32_t index = group.first; index <= group.last; ++index) {
      const Step& step = program.steps[index];
      const auto [position, is_new] = positions.try_emplace(step.name, nodes.size());
      if (is_new) nodes.push_back({step.name, step.op});
      NodeReport& node = nodes[position->second];
      node.constant_bytes += step.constant_bytes;
      node.ram_bytes = std::max(node.ram_bytes, group.bytes);
    }
  }
  return nodes;
}

}  // namespace

Status CheckName(std::string_view name) {
  LISSOM_ENSURE(!name.empty() && name.size() <= kMaxNameLength &&
                    std::ranges::all_of(name, IsNameCharacter) && std::isalpha(name[0]) != 0,
                "the name '{}' must be a letter and then letters, digits or _, at most {} in all",
                name, kMaxNameLength);
  // Some file systems ignore case.
  LISSOM_ENSURE(UpperCase(kReservedNames).find(Cat(" ", UpperCase(name), " ")) == std::string::npos,
                "the name '{}' is taken by the C library or CMake", name);
  return OkStatus();
}

std::string NameFor(std::string_view stem) {
  constexpr std::string_view kPrefix = "model_";
  std::string name;
  for (const char c : stem.substr(0, kMaxNameLength - kPrefix.size())) {
    if (IsNameCharacter(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  while (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "model";
  return CheckName(name).ok() ? name : Cat(kPrefix, name);
}

Result<CompiledModel> Compile(const Model& model, const CompileOptions& options) {
  LISSOM_TRY(CheckName(options.name));
  MeasuringAllocator allocator;
  Interpreter interpreter(allocator);
  LISSOM_TRY(interpreter.Load(model, CompilerResolver()));
  LISSOM_ASSIGN(Program program, Lower(interpreter, options.graph,
                                       [&](const void* block) { return allocator.SizeOf(block); }));
  DropCopies(program);
  LISSOM_ASSIGN(const Plan plan, MakePlan(program, options.arena_bytes));

  CompiledModel result{{}, plan.arena_bytes, plan.state_bytes, ReportNodes(program, plan)};
  for (const auto& [name, symbol] : program.custom_ops) result.custom_ops.push_back(name);
  const Emission emission{options.name, program, plan};
  EmitInterface(emission, result.files);
  EmitData(emission, result.files);
  EmitSteps(emission, result.files);
  EmitBuild(emission, result.files);
  return result;
}

}  // namespace lissom::codegen
