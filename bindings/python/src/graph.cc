// The native half of lissom.Graph. Results go to pollers, so the graph's threads never run Python.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arguments.h"
#include "lifetime.h"
#include "lissom/calculators/inference.h"
#include "lissom/graph/calculator_graph.h"
#include "module.h"
#include "packets.h"

namespace lissom::python {
namespace {

using Microseconds = std::chrono::microseconds;

struct Run {
  CalculatorGraph graph;
  std::map<std::string, OutputStreamPoller> pollers;
};
using Handle = Guarded<Run>;

void CheckAs(PyObject* type, const absl::Status& status) {
  if (!status.ok()) Raise(type, std::string(status.message()).c_str());
}

template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  CheckAs(PyExc_ValueError, result.status());
  return *std::move(result);
}

// A call that the graph refuses is the caller's mistake, unless the run has failed.
void CheckCall(const Run& run, const absl::Status& status) {
  CheckAs(run.graph.HasError() ? PyExc_RuntimeError : PyExc_ValueError, status);
}

// Calls `step(time)` without the GIL until it returns true, with breaks for signals such as Ctrl-C
// and for close().
template <typename Step>
void Wait(Handle& self, std::optional<double> seconds, Step step) {
  using Seconds = std::chrono::duration<double>;
  constexpr double kSlice = 0.05;
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const auto run = self.Shared();
    const double left =
        seconds ? *seconds - Seconds(std::chrono::steady_clock::now() - start).count() : 2 * kSlice;
    const Seconds slice(left > 0 ? std::min(left, kSlice) : 0);
    const bool done =
        WithoutGil([&] { return step(*run, std::chrono::ceil<Microseconds>(slice)); });
    if (done) return ReleaseDropped();
    if (!(left > kSlice)) {
      Raise(PyExc_TimeoutError, ("the graph took too long\n" + run->graph.StallReport()).c_str());
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

void WaitFor(Handle& self, bool end, std::optional<double> seconds) {
  absl::Status status;
  Wait(self, seconds, [&](Run& run, Microseconds time) {
    status = end ? run.graph.WaitUntilDone(time) : run.graph.WaitUntilIdle(time);
    return !absl::IsDeadlineExceeded(status) || run.graph.HasError();
  });
  CheckAs(PyExc_RuntimeError, status);
}

void Create(Handle* self, nb::handle path, const std::string& text, const nb::list& roots,
            const nb::dict& side_packets, const std::optional<std::vector<std::string>>& outputs,
            std::optional<int> threads, nb::handle precision) {
  auto run = std::make_unique<Run>();
  CalculatorGraph& graph = run->graph;
  for (const nb::handle root : roots) graph.AddRoot(PathOf(root));
  const std::string file = path.is_none() ? "" : PathOf(path);
  CheckAs(PyExc_ValueError, WithoutGil([&] {
            return file.empty() ? graph.InitializeFromText(text) : graph.InitializeFromFile(file);
          }));
  if (threads) graph.SetNumThreads(*threads);
  auto inference = std::make_shared<calculators::InferenceSettings>();
  inference->precision = PrecisionOf(precision);
  CheckAs(PyExc_ValueError, graph.SetServiceObject(calculators::kInferenceService, inference));

  // A caller who sends several frames before reading any must not be held back.
  for (const std::string& stream : outputs.value_or(graph.OutputStreamNames())) {
    OutputStreamPoller poller = ValueOf(graph.AddOutputStreamPoller(stream));
    poller.SetMaxQueueSize(-1);
    run->pollers.emplace(stream, std::move(poller));
  }
  PacketMap packets;
  for (const auto [key, value] : side_packets) {
    const std::string name = nb::str(key).c_str();
    packets[name] = ToPacket(value, ValueOf(graph.SidePacketTypes(name)), name.c_str());
  }
  CheckAs(PyExc_ValueError, WithoutGil([&] { return graph.StartRun(packets); }));
  new (self) Handle(std::move(run), "graph", /*has_threads=*/true);
}

// Converts every value before it adds any, so that a bad one leaves the streams in step. None only
// moves a stream's bound.
void Send(Handle& self, const nb::dict& values, nb::handle timestamp_us) {
  const Timestamp time(Number<int64_t>("timestamp_us", timestamp_us));
  if (!time.IsRangeValue()) Raise(PyExc_ValueError, "timestamp_us is out of range");
  ReleaseDropped();
  const auto run = self.Shared();
  std::vector<std::pair<std::string, Packet>> packets;
  for (const auto [key, value] : values) {
    const std::string stream = nb::str(key).c_str();
    const TypeList types = ValueOf(run->graph.StreamTypes(stream));
    packets.emplace_back(stream,
                         value.is_none() ? Packet() : ToPacket(value, types, stream.c_str()));
  }
  for (auto& entry : packets) {
    CheckCall(*run, WithoutGil([&] {
      auto& [stream, packet] = entry;
      return packet.IsEmpty()
                 ? run->graph.SetInputStreamTimestampBound(stream, time.NextAllowedInStream())
                 : run->graph.AddPacketToInputStream(stream, std::move(packet).At(time));
    }));
  }
}

// The timestamp and the value, or None once the stream has ended.
nb::object Receive(Handle& self, const std::string& stream, std::optional<double> seconds) {
  if (!self.Shared()->pollers.contains(stream)) {
    Raise(PyExc_ValueError, "{} is not among the graph's outputs; name it in `outputs`", stream);
  }
  Packet packet;
  PollResult result = PollResult::kTimeout;
  Wait(self, seconds, [&](Run& run, Microseconds time) {
    result = run.pollers.at(stream).Next(&packet, time);
    return result != PollResult::kTimeout;
  });
  if (result == PollResult::kPacket) {
    return nb::make_tuple(packet.Timestamp().Value(), FromPacket(packet));
  }
  if (self.Shared()->graph.HasError()) WaitFor(self, /*end=*/true, std::nullopt);
  return nb::none();
}

// Empties the outputs' queues, and gives the newest value of each, or None.
nb::dict TakeNewest(Handle& self) {
  const auto run = self.Shared();
  nb::dict values;
  for (auto& [stream, poller] : run->pollers) {
    Packet newest;
    for (int count = poller.QueueSize(); count > 0; --count) poller.Next(&newest, {});
    values[Text(stream)] = newest.IsEmpty() ? nb::none() : FromPacket(newest);
  }
  return values;
}

}  // namespace

void BindGraph(nb::module_& module) {
  nb::class_<Handle>(module, "Graph")
      .def("__init__", Create, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg())
      .def("send", Send, nb::arg(), nb::arg().none())
      .def("receive", Receive, nb::arg(), nb::arg().none())
      .def("take_newest", TakeNewest)
      .def("wait", WaitFor, nb::arg(), nb::arg().none())
      .def("inputs", [](Handle& self) { return self.Shared()->graph.InputStreamNames(); })
      .def("to_dot", [](Handle& self) { return Text(self.Shared()->graph.ToDot()); })
      .def("output_side_packet",
           [](Handle& self, const std::string& name) {
             return FromPacket(ValueOf(self.Shared()->graph.GetOutputSidePacket(name)));
           })
      .def("close_inputs",
           [](Handle& self) {
             const auto run = self.Shared();
             CheckCall(*run, run->graph.CloseAllInputStreams());
           })
      .def("close", [](Handle& self) {
        if (self.is_open()) self.Shared()->graph.Cancel();
        self.Close();
      });
}

}  // namespace lissom::python
