// lissom run

#include <utility>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/loaded_model.h"
#include "cli/npy.h"
#include "media/files.h"
#include "media/output_file.h"

namespace lissom::cli {
namespace {

constexpr int kValuesShown = 12;

Status PrintOutputs(LoadedModel& model) {
  std::string text;
  for (int index = 0; index < model.graph().output_count(); ++index) {
    const Tensor& tensor = model.graph().output(index);
    text += Printable(Format("{}: {} {}", model.outputs()[index].name, tensor.type, tensor.shape));
    text += "\n  " + FormatValues(tensor, kValuesShown) + '\n';
  }
  return media::Print(text);
}

}  // namespace

Status Execute(const RunArguments& arguments) {
  media::OutputGuard guard;
  LISSOM_ASSIGN(LoadedModel model,
                LoadedModel::Open(arguments, LoadedModel::MissingInputs::kRefuse, guard));
  LISSOM_ASSIGN(auto paths, AssignFiles(arguments.outputs, model.outputs(), "output"));
  LISSOM_TRY(model.WriteInputs());
  LISSOM_TRY(model.graph().Invoke().WithContext("{}", arguments.model));
  if (arguments.outputs.empty() && !arguments.output_dir) return PrintOutputs(model);

  if (arguments.output_dir) LISSOM_TRY(media::MakeFolder(*arguments.output_dir));
  std::vector<std::unique_ptr<media::OutputFile>> files;
  for (int index = 0; index < model.graph().output_count(); ++index) {
    std::optional<std::string>& path = paths[index];
    if (!path && !arguments.output_dir) continue;
    if (!path) path = media::JoinPath(*arguments.output_dir, Format("output_{}.npy", index));
    LISSOM_ASSIGN(auto file, guard.Open(*path));
    LISSOM_ENSURE(!file->is_terminal(), "a .npy file cannot be written to a terminal");
    const Result<std::string> bytes = FormatNpy(model.graph().output(index));
    LISSOM_TRY(bytes.status().WithContext("output {}", model.outputs()[index].name));
    LISSOM_TRY(file->Write(*bytes));
    files.push_back(std::move(file));
  }
  return media::OutputFile::Commit(files);
}

}  // namespace lissom::cli
