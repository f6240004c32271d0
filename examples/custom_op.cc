// Runs a model that uses a custom op named "Softsign", on the numbers given after its path.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <utility>

#include "lissom/host/host_interpreter.h"

namespace {

struct Softsign {
  static constexpr lissom::TypeSet kTypes = {lissom::DataType::kFloat32};
  using Params = lissom::NoParams;

  static lissom::Status Prepare(lissom::PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    return context.SetOutput(0, lissom::DataType::kFloat32, context.input(0).shape);
  }

  static lissom::Status Run(const Params&, lissom::RunContext& context) {
    auto* output = context.output(0).as<float>();
    for (const float x : context.input(0).values<float>()) *output++ = x / (1 + std::abs(x));
    return lissom::OkStatus();
  }
};

lissom::Status RunModel(const char* path, std::span<char*> numbers) {
  lissom::HostOptions options;
  options.resolver.AddCustom<Softsign>("Softsign");
  LISSOM_ASSIGN(const auto interpreter, lissom::HostInterpreter::Open(path, std::move(options)));

  LISSOM_ENSURE(interpreter->input_count() == 1 && interpreter->output_count() == 1 &&
                    interpreter->input(0).type == lissom::DataType::kFloat32 &&
                    interpreter->output(0).type == lissom::DataType::kFloat32,
                "the model must have one float input and one float output");
  LISSOM_TRY(interpreter->ResizeInput(0, {std::ssize(numbers)}));
  LISSOM_TRY(interpreter->Prepare());
  auto* input = interpreter->input(0).as<float>();
  for (const char* number : numbers) *input++ = std::strtof(number, nullptr);
  LISSOM_TRY(interpreter->Invoke());
  for (const float value : interpreter->output(0).values<float>()) std::printf("%g\n", value);
  return lissom::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const lissom::Status status = argc < 3
                                    ? lissom::InvalidArgument("usage: custom_op MODEL NUMBER...")
                                    : RunModel(argv[1], {argv + 2, argv + argc});
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.c_str());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
