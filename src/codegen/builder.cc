#include "codegen/builder.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "codegen/text.h"
#include "ops/common/define.h"

namespace lissom::codegen {
namespace {

size_t AlignmentOf(DataType type) { return BytesPerElement(type) > 4 ? 8 : 4; }

template <typename T>
void SetValues(Bytes data, Buffer& constant) {
  constant.element = CType(kDataTypeOf<T>);
  constant.count = data.size() / sizeof(T);
  List list;
  for (size_t index = 0; index < constant.count; ++index) {
    T value;
    std::memcpy(&value, data.data() + index * sizeof(T), sizeof(T));
    list.Add(Literal(std::conditional_t<std::is_integral_v<T>, int64_t, T>{value}));
  }
  constant.values = list.Finish();
}

}  // namespace

std::string Builder::UniqueName(const std::string& name) {
  const int earlier = name_counts_[name]++;
  return earlier == 0 ? name : Cat(name, "_", earlier + 1);
}

BufferId Builder::AddBuffer(Space space, const std::string& name, std::string note, size_t bytes,
                            size_t alignment) {
  program_.buffers.push_back({space, UniqueName(name), std::move(note), bytes, alignment});
  return static_cast<BufferId>(program_.buffers.size() - 1);
}

BufferId Builder::AddState(const std::string& name, std::string note, Bytes initial) {
  const BufferId id = AddBuffer(Space::kState, name, std::move(note), initial.size(), 8);
  const std::string state = buffer(id).name;
  if (std::ranges::adjacent_find(initial, std::not_equal_to()) != initial.end()) {
    const BufferId values = AddConstant(state + "Initial", "", DataType::kUInt8, initial);
    AddStartCode(Cat("Copy(", state, ", ", buffer(values).name, ", ", initial.size(), ");\n"));
  } else if (!initial.empty() && initial[0] != 0) {
    AddStartCode(Cat("std::memset(", state, ", ", initial[0], ", ", initial.size(), ");\n"));
  }
  return id;
}

BufferId Builder::AddConstant(const std::string& name, std::string note, DataType type,
                              Bytes data) {
  Buffer constant{Space::kConstant, name, std::move(note), data.size(), AlignmentOf(type)};
  const bool is_number = ops::WithType<float, double, int8_t, int16_t, int32_t, int64_t>(
      type, [&]<typename T>(T) { SetValues<T>(data, constant); });
  if (!is_number) SetValues<uint8_t>(data, constant);

  const size_t hash = std::hash<std::string>()(constant.values);
  for (auto [each, end] = constants_.equal_range(hash); each != end; ++each) {
    Buffer& other = program_.buffers[each->second];
    if (other.element != constant.element || other.values != constant.values) continue;
    other.alignment = std::max(other.alignment, constant.alignment);
    return each->second;
  }
  constant.name = UniqueName(constant.name);
  new_constant_bytes_ += constant.bytes;
  program_.buffers.push_back(std::move(constant));
  return constants_.emplace(hash, static_cast<BufferId>(program_.buffers.size() - 1))->second;
}

void Builder::AddStep(Step step) {
  step.constant_bytes += std::exchange(new_constant_bytes_, 0);
  program_.steps.push_back(std::move(step));
}

void Builder::AddStartCode(std::string_view code) {
  if (program_.started == kNoBuffer) {
    program_.started = AddBuffer(Space::kState, "kStarted", "whether Start has run", 1, 1);
  }
  program_.start_code += code;
}

BufferId Scope::BufferOf(int tensor) {
  if (buffers_[tensor] == kNoBuffer) buffers_[tensor] = MakeBuffer(tensor);
  return buffers_[tensor];
}

std::string Scope::Name(std::string_view kind, int index) const {
  return graph_.index() == 0 ? Cat(kind, index) : Cat("Graph", graph_.index(), kind, index);
}

BufferId Scope::MakeBuffer(int index) {
  const Tensor& tensor = graph_.tensor(index);
  const std::string name = "k" + Name("Tensor", index);
  const std::string note =
      Cat(Summary(tensor), " ", QuoteBriefly(graph_.def().tensor(index).name()));
  if (graph_.is_constant(index)) {
    return builder_.AddConstant(name, note, tensor.type, BytesOf(tensor));
  }
  if (graph_.role(index) != TensorRole::kVariable) {
    return builder_.AddBuffer(Space::kArena, name, note, tensor.bytes, AlignmentOf(tensor.type));
  }
  const auto [entry, is_new] = variables_.try_emplace({graph_.index(), index});
  if (is_new) {
    // The caller writes an input before the first inference, which must not then overwrite it.
    const bool is_input = std::ranges::count(graph_.inputs(), index) != 0;
    entry->second = is_input ? builder_.AddBuffer(Space::kState, name, note, tensor.bytes, 8)
                             : builder_.AddState(name, note, BytesOf(tensor));
  }
  return entry->second;
}

std::string Site::OpName() const { return std::string(graph().def().op(index_).id().name()); }

Site::Site(Scope& scope, int index)
    : scope_(scope), index_(index), name_(builder().UniqueName(scope.Name("Node", index))) {}

std::string Site::Description() const {
  return Cat(graph().index() == 0 ? "" : Cat("subgraph ", graph().index(), ", "), "node ", index_,
             " (", OpName(), ")");
}

Step Site::NewStep(Step::Kind kind) const {
  Step step{kind, name_, OpName()};
  step.title = Cat(name_, ": ", op().code == BuiltinOp::kCustom ? QuoteBriefly(step.op) : step.op);
  if (has_input(0) && output_count() > 0 && input(0).type != DataType::kResource) {
    step.title += Cat(", ", Summary(input(0)), " to ", Summary(output(0)));
  }
  return step;
}

void Site::AddCopy(BufferId to, BufferId from) const {
  if (to == from) return;
  Step step = NewStep(Step::Kind::kCopy);
  step.code = Cat("Copy(", builder().name(to), ", ", builder().name(from), ", ",
                  builder().buffer(to).bytes, ");\n");
  step.reads = {from};
  step.writes = {to};
  builder().AddStep(std::move(step));
}

void Site::Forward(int index, BufferId value) const {
  Buffer& buffer = builder().program().buffers[value];
  if (buffer.space == Space::kState) return AddCopy(OutputBuffer(index), value);
  buffer.alignment = std::max(buffer.alignment, AlignmentOf(output(index).type));
  scope_.Bind(node().outputs[index], value);
}

}  // namespace lissom::codegen
