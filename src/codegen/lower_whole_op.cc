// Nodes that run through an op's own Run function.

#include <algorithm>
#include <cctype>
#include <vector>

#include "codegen/library.h"
#include "codegen/lower.h"
#include "codegen/text.h"

namespace lissom::codegen {
namespace {

std::string QuantizationOf(const Site& site, const Quantization& quantization) {
  if (quantization.scale_count == 0) return "";
  std::vector<int64_t> zero_points(quantization.scale_count);
  for (int32_t channel = 0; channel < quantization.scale_count; ++channel) {
    zero_points[channel] = quantization.zero_point(channel);
  }
  if (std::ranges::count(zero_points, zero_points[0]) == std::ssize(zero_points)) {
    zero_points.resize(1);
  }
  Builder& builder = site.builder();
  const std::span scales(quantization.scales, static_cast<size_t>(quantization.scale_count));
  const std::string scale = builder.AddArray(Cat("k", site.name(), "Scales"), scales);
  const std::string zero =
      builder.AddArray<int64_t>(Cat("k", site.name(), "ZeroPoints"), zero_points);
  return Cat(",\n           MakeQuantization(", scale, ", ", zero, ", ",
             quantization.per_channel() ? quantization.axis : 0, ")");
}

// Describes the node's tensors in `step.definitions`, and notes which buffers it uses.
class TensorTable {
 public:
  TensorTable(const Site& site, Step& step) : site_(site), step_(step) {
    const std::string inputs = AddAll("Inputs", site.node().inputs, step.reads);
    const std::string outputs = AddAll("Outputs", site.node().outputs, step.writes);
    const std::string tensors = Array("Tensor", "Tensors", views_, "nullptr");
    fields_ = Cat(tensors, ", ", inputs, ", ", outputs);
  }

  // The first three members of a FixedNode.
  const std::string& fields() const { return fields_; }

  // An array that says of each tensor whether `has` holds for its role.
  std::string Roles(std::string_view suffix, bool has(TensorRole)) {
    std::vector<std::string> flags;
    flags.reserve(roles_.size());
    for (const TensorRole role : roles_) flags.emplace_back(has(role) ? "true" : "false");
    return Array("bool", suffix, flags, "{}");
  }

 private:
  std::string AddAll(std::string_view suffix, Indices tensors, std::vector<BufferId>& uses) {
    std::vector<std::string> positions;
    for (const int32_t index : tensors) {
      positions.push_back(index == kNoTensor ? "kNoTensor" : Cat(views_.size()));
      if (index == kNoTensor) continue;
      const Tensor& tensor = site_.graph().tensor(index);
      const BufferId buffer = site_.scope().BufferOf(index);
      const std::string quantization = QuantizationOf(site_, tensor.quantization);
      views_.push_back(Cat("MakeTensor(/* ", DataTypeName(tensor.type), " */ Enum{",
                           static_cast<int>(tensor.type), "}, {", Sizes(tensor.shape), "}, ",
                           site_.builder().name(buffer), ", ", tensor.bytes, quantization, ")"));
      roles_.push_back(site_.graph().role(index));
      uses.push_back(buffer);
      if (roles_.back() == TensorRole::kVariable) step_.writes.push_back(buffer);
    }
    return Array("int32_t", suffix, positions, "{}");
  }

  // Defines an array and returns its name, or returns `none` if it would be empty.
  std::string Array(std::string_view type, std::string_view suffix,
                    const std::vector<std::string>& items, const char* none) {
    if (items.empty()) return none;
    List list;
    for (const std::string& item : items) list.Add(item);
    std::string name = Cat("k", site_.name(), suffix);
    step_.definitions += Cat("constexpr ", type, " ", name, "[] = ", list.Finish(), ";\n");
    return name;
  }

  const Site& site_;
  Step& step_;
  std::vector<std::string> views_;
  std::vector<TensorRole> roles_;
  std::string fields_;
};

// Returns from the enclosing function if `call`, a Status, is an error.
std::string Checked(const Site& site, const std::string& call) {
  return Cat("if (const int error = Check(", call, ", ", Quote(site.Description()),
             ")) return error;\n");
}

// "my-op.v2" is kMyOpV2.
std::string SymbolFor(std::string_view name) {
  std::string symbol = "k";
  bool starts_word = true;
  for (const unsigned char c : name) {
    const bool is_kept = c < 0x80 && std::isalnum(c) != 0;
    if (is_kept) symbol += static_cast<char>(starts_word ? std::toupper(c) : c);
    starts_word = !is_kept;
  }
  return symbol;
}

}  // namespace

Status LowerAsWholeOp(const Site& site, const StateSize& state_size) {
  LISSOM_ASSIGN(const OpSource source, FindOpSource(site.op()));
  Builder& builder = site.builder();
  const Node& node = site.node();
  const std::string definition = Cat("ops::definitions::", source.symbol);
  const std::string prefix = "k" + site.name();

  Step step = site.NewStep();
  Initializer params(definition + "::Params", prefix + "Params");
  site.op().walk_params(node.params, params);
  step.definitions = params.Definition();
  std::string fields = TensorTable(site, step).fields();
  if (node.scratch_bytes != 0) {
    step.writes.push_back(
        builder.AddBuffer(Space::kArena, prefix + "Scratch", "", node.scratch_bytes, 8));
  }
  fields += ", " + (node.scratch_bytes != 0 ? builder.name(step.writes.back()) : "nullptr");
  if (node.state != nullptr) {
    const Bytes initial(static_cast<const uint8_t*>(node.state), state_size(node.state));
    fields += ", " + builder.name(builder.AddState(prefix + "State", "", initial));
  }

  // The op's types are private to its file, so the definitions are compiled with that.
  builder.program().op_files[std::string(source.path)] +=
      Cat("// ", step.title, "\n", std::exchange(step.definitions, ""), "constexpr FixedNode ",
          prefix, " = {", fields, "};\nStatus ", site.name(), "() { return RunNode<", definition,
          ">(", prefix, "Params, ", prefix, "); }\n\n");
  builder.program().node_functions.push_back(site.name());
  builder.program().includes.insert("codegen/device/node.h");
  step.code = Checked(site, site.name() + "()");
  builder.AddStep(std::move(step));
  return OkStatus();
}

void LowerAsCustomOp(const Site& site) {
  Builder& builder = site.builder();
  Program& program = builder.program();
  const OperatorDef def = site.graph().def().op(site.index());
  const OpId id = def.id();
  const auto [symbol, is_new] = program.custom_ops.try_emplace(std::string(id.custom_name));
  if (is_new) symbol->second = builder.UniqueName(SymbolFor(id.custom_name));

  const std::string prefix = "k" + site.name();
  Step step = site.NewStep();
  TensorTable table(site, step);
  const std::string constants = table.Roles("Constants", [](TensorRole role) {
    return role == TensorRole::kConstant || role == TensorRole::kFolded;
  });
  const std::string variables =
      table.Roles("Variables", [](TensorRole role) { return role == TensorRole::kVariable; });
  const Bytes options = def.custom_options();
  const BufferId stored = builder.AddConstant(prefix + "Options", "", DataType::kUInt8, options);
  // FlexBuffers may hold 64-bit values.
  program.buffers[stored].alignment = 8;
  step.definitions +=
      Cat("PreparedNode prepared_", site.name(), ";\nconstexpr CustomNode ", prefix, " = {\n",
          "    .op = &custom::", symbol->second, ",\n",  //
          "    .id = {BuiltinOp::kCustom, {", Quote(id.custom_name), ", ", id.custom_name.size(),
          "}, ", id.version, "},\n",                                                //
          "    .options = {", builder.name(stored), ", ", options.size(), "U},\n",  //
          "    .fixed = {", table.fields(), "},\n",                                 //
          "    .is_constant = ", constants, ",\n",                                  //
          "    .is_variable = ", variables, ",\n",                                  //
          "    .subgraph_index = ", site.graph().index(), ",\n",                    //
          "    .node_index = ", site.index(), ",\n",                                //
          "    .prepared = &prepared_", site.name(), "};\n");
  step.code = Checked(site, Cat("RunCustomNode(", prefix, ")"));
  builder.AddStartCode(Checked(site, Cat("PrepareCustomNode(", prefix, ")")));
  program.custom_nodes.push_back(prefix);
  program.includes.insert("codegen/device/custom_node.h");
  builder.AddStep(std::move(step));
}

}  // namespace lissom::codegen
