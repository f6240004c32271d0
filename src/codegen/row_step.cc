#include "codegen/row_step.h"

#include "codegen/text.h"

namespace lissom::codegen {
namespace {

RowStep Make(const Site& site, const ops::WindowAxis& window, int input) {
  const RowKernel kernel{
      .window = window,
      .input = site.InputBuffer(input),
      .output = site.OutputBuffer(0),
      .input_row_bytes = static_cast<int32_t>(site.input(input).bytes) / window.input,
      .output_row_bytes = static_cast<int32_t>(site.output(0).bytes) / window.output};
  return {site, kernel, input, site.input(input).elements() / window.input};
}

bool IsOneImage(const Tensor& tensor) {
  return tensor.rank() == 4 && tensor.shape[0] == 1 && tensor.bytes != 0;
}

}  // namespace

RowStep RowStep::Windowed(const Site& site, const ops::WindowAxis& window) {
  return Make(site, window, 0);
}

RowStep RowStep::Independent(const Site& site, int32_t count, int index) {
  return Make(site, {.input = count, .output = count}, index);
}

RowStep RowStep::Elementwise(const Site& site, int index) {
  const Tensor& output = site.output(0);
  RowStep step = Independent(site, IsOneImage(output) ? output.shape[1] : 1, index);
  step.kernel.works_in_place = step.kernel.output_row_bytes == step.kernel.input_row_bytes;
  return step;
}

RowStep RowStep::Binary(const Site& site) {
  const Indices inputs = site.node().inputs;
  const int latest = site.graph().producer(inputs[1]) > site.graph().producer(inputs[0]) ? 1 : 0;
  RowStep step = Elementwise(site, latest);
  step.also_read = site.InputBuffer(1 - latest);
  return step;
}

std::string RowStep::OperandRow(int index) const {
  const std::string_view type = CType(site.input(index).type);
  if (index == input) return InputRow(type);
  return Cat("As<", type, ">(", site.builder().name(also_read), ") + rows.begin * ",
             input_row_elements);
}

std::string RowStep::InputRow(std::string_view type) const {
  return Cat("As<", type, ">(input) + (rows.begin - first_row) * ", input_row_elements);
}

void RowStep::Add(const std::string& definitions, const std::string& body) const {
  Step step = site.NewStep();
  // A layer that takes its input in parts is called through another function.
  step.definitions =
      Cat(definitions, kernel.sums != kNoBuffer ? "[[maybe_unused]] " : "", "void ", site.name(),
          "(const void* input, int32_t first_row, ops::IndexRange rows, void* output) {\n  ",
          Indent(body, 2), "\n}\n");
  step.rows = kernel;
  step.reads = {kernel.input};
  if (also_read != kNoBuffer) step.reads.push_back(also_read);
  step.writes = {kernel.output};
  if (kernel.scratch != kNoBuffer) step.writes.push_back(kernel.scratch);
  site.builder().program().includes.insert("codegen/device/rows.h");
  site.builder().AddStep(std::move(step));
}

bool MapsOneImage(const Site& site) {
  return IsOneImage(site.input(0)) && IsOneImage(site.output(0));
}

bool HasEqualOperands(const Site& site) {
  return site.input(0).shape == site.input(1).shape && site.output(0).bytes != 0;
}

bool HasPlainWeights(const Site& site) {
  for (const int input : {1, 2}) {
    if (!site.has_input(input)) continue;
    const TensorDef stored = site.graph().def().tensor(site.node().inputs[input]);
    if (!site.is_constant(input) || stored.is_sparse()) return false;
  }
  return site.output_count() == 1 && site.input(0).bytes != 0 && site.output(0).bytes != 0;
}

}  // namespace lissom::codegen
