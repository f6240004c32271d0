// lissom bench

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/loaded_model.h"
#include "lissom/backends/gles/context.h"
#include "media/output_file.h"

namespace lissom::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kBudgetUs = 1e6;
constexpr int kMinRuns = 3;
constexpr int kMaxDefaultRuns = 100'000;
// Every step's time in every run is kept, so these are fewer.
constexpr int kMaxObservedRuns = 200;

double MicrosecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

double Percentile(std::vector<double> samples, int percent) {
  std::ranges::sort(samples);
  return samples[(samples.size() - 1) * percent / 100];
}

class StepTimer final : public StepObserver {
 public:
  struct Step {
    std::string name;
    int node;
    std::vector<double> samples_us;
  };

  void BeginRun() { position_ = 0; }
  void BeginStep() override { start_ = Clock::now(); }
  void EndStep(std::string_view name, int node) override {
    const double elapsed_us = MicrosecondsSince(start_);
    if (position_ == steps_.size()) steps_.push_back({std::string(name), node});
    steps_[position_++].samples_us.push_back(elapsed_us);
  }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
  size_t position_ = 0;
  Clock::time_point start_;
};

Result<double> TimeRun(LoadedModel& model) {
  LISSOM_TRY(model.WriteInputs());
  const Clock::time_point start = Clock::now();
  LISSOM_TRY(model.graph().Invoke());
  return MicrosecondsSince(start);
}

Result<std::vector<double>> TimeRuns(LoadedModel& model, std::optional<int> runs) {
  std::vector<double> samples_us;
  const Clock::time_point start = Clock::now();
  while (std::ssize(samples_us) < runs.value_or(kMaxDefaultRuns)) {
    if (!runs && samples_us.size() >= kMinRuns && MicrosecondsSince(start) >= kBudgetUs) break;
    LISSOM_ASSIGN(const double elapsed_us, TimeRun(model));
    samples_us.push_back(elapsed_us);
  }
  return samples_us;
}

std::string OutputShape(const Subgraph& graph, int node) {
  if (node < 0 || node >= graph.node_count() || graph.node(node).outputs.empty()) return "";
  return Format("{}", graph.tensor(graph.node(node).outputs[0]).shape);
}

std::string StepTables(const Subgraph& graph, const std::vector<StepTimer::Step>& steps) {
  struct Total {
    int steps = 0;
    double us = 0;
  };
  std::map<std::string, Total> totals;
  std::vector<double> medians_us;
  double all_us = 0;
  for (const StepTimer::Step& step : steps) {
    const double us = medians_us.emplace_back(Percentile(step.samples_us, 50));
    ++totals[step.name].steps;
    totals[step.name].us += us;
    all_us += us;
  }
  const auto share = [&](double us) { return Fixed(all_us > 0 ? 100 * us / all_us : 0, 1) + '%'; };

  Table by_step("rllrr");
  by_step.AddRow({"node", "op", "output", "us", "share"});
  for (size_t i = 0; i < steps.size(); ++i) {
    by_step.AddRow({std::to_string(steps[i].node), steps[i].name, OutputShape(graph, steps[i].node),
                    Fixed(medians_us[i], 1), share(medians_us[i])});
  }
  std::multimap<double, std::string, std::greater<>> slowest_first;
  for (const auto& [name, total] : totals) slowest_first.emplace(total.us, name);
  Table by_op("lrrr");
  by_op.AddRow({"op", "steps", "us", "share"});
  for (const auto& [us, name] : slowest_first) {
    by_op.AddRow({name, std::to_string(totals[name].steps), Fixed(us, 1), share(us)});
  }
  return "Steps (a fused step has the number of its last node)\n" + by_step.Render() + "\nBy op\n" +
         by_op.Render();
}

// Runs the model once more, to count what moves.
Result<std::string> GpuSummary(LoadedModel& model, const GpuBackend& gpu) {
  const gles::Context& context = *gpu.context();
  const gles::Counters before = context.counters();
  LISSOM_TRY(TimeRun(model).status());
  const gles::Counters after = context.counters();
  const GpuPlan plan = gpu.plan(model.graph());
  const auto runs = [&](int node) {
    return model.graph().node(node).timing != NodeTiming::kFolded;
  };
  Table table("lr");
  table.AddRow(
      {"nodes on the GPU", Format("{} of {}", plan.nodes,
                                  std::ranges::count_if(model.graph().execution_order(), runs))});
  table.AddRow({"partitions", std::to_string(plan.partitions)});
  table.AddRow({"dispatches per run", std::to_string(after.dispatches - before.dispatches)});
  table.AddRow(
      {"bytes uploaded per run", std::to_string(after.uploaded_bytes - before.uploaded_bytes)});
  table.AddRow({"bytes downloaded per run",
                std::to_string(after.downloaded_bytes - before.downloaded_bytes)});
  table.AddRow({"bytes of GPU memory", std::to_string(plan.device_bytes)});
  table.AddRow({"programs compiled", std::to_string(after.programs_compiled)});
  table.AddRow({"programs from the cache", std::to_string(after.programs_from_disk)});
  const char* const note =
      context.driver().is_software
          ? "This is a software driver. These are not GPU times.\n"
          : "Each GPU step above includes a wait that the totals below do not.\n";
  return Format("\n{}\n", Printable(context.driver().renderer)) + table.Render() + note;
}

}  // namespace

Status Execute(const BenchArguments& arguments) {
  media::OutputGuard guard;
  const Clock::time_point start = Clock::now();
  LISSOM_ASSIGN(LoadedModel model,
                LoadedModel::Open(arguments, LoadedModel::MissingInputs::kInvent, guard));
  const double load_us = MicrosecondsSince(start);
  const Result<double> first_us = TimeRun(model);
  LISSOM_TRY(first_us.status().WithContext("{}", arguments.model));

  // The totals come from runs with no observer, whose clock readings would add to them.
  LISSOM_ASSIGN(const std::vector<double> samples_us, TimeRuns(model, arguments.runs));
  StepTimer timer;
  model.interpreter().set_observer(&timer);
  for (size_t run = 0; run < std::min<size_t>(samples_us.size(), kMaxObservedRuns); ++run) {
    timer.BeginRun();
    LISSOM_TRY(TimeRun(model).status());
  }

  model.interpreter().set_observer(nullptr);

  std::string gpu_summary;
  if (const GpuBackend* gpu = model.interpreter().gpu()) {
    LISSOM_ASSIGN(gpu_summary, GpuSummary(model, *gpu));
  }
  Table summary("lr");
  for (const auto& [label, us] : {std::pair("load", load_us),
                                  {"first run", *first_us},
                                  {"fastest", Percentile(samples_us, 0)},
                                  {"median", Percentile(samples_us, 50)},
                                  {"90th percentile", Percentile(samples_us, 90)}}) {
    summary.AddRow({label, Fixed(us / 1000, 3) + " ms"});
  }
  return media::Print(StepTables(model.graph(), timer.steps()) + gpu_summary +
                      Format("\n{} on {}\n", Count(std::ssize(samples_us), "run"),
                             Count(arguments.threads, "thread")) +
                      summary.Render());
}

}  // namespace lissom::cli
