// GraphRunner.kt.

#include "jni/graph/packets.h"
#include "jni/natives.h"
#include "lissom/backends/gles/context.h"
#include "lissom/calculators/inference.h"
#include "lissom/graph/calculator_graph.h"

namespace lissom::jni {
namespace {

struct GraphPeer final : Peer {
  // The graph takes other calls only once it has started, and observers only before.
  void Start() {
    const std::lock_guard lock(setup_mutex);
    if (started) return;
    Check(graph.StartRun(side_packets));
    started = true;
  }

  void Stop() override {
    {
      const std::lock_guard lock(setup_mutex);
      if (!std::exchange(started, true)) return;
    }
    graph.Cancel();
    graph.WaitUntilDone().IgnoreError();
  }

  // A listener's exception says more than the error with which it ended the run.
  void Report(const absl::Status& status) {
    RethrowFromListener();
    Check(status);
  }

  std::mutex setup_mutex;
  bool started = false;
  PacketMap side_packets;
  GraphGpu gpu;
  CalculatorGraph graph;
};

void SetServices(GraphPeer& peer, const RuntimeOptions& runtime) {
  auto inference = std::make_shared<calculators::InferenceSettings>();
  inference->threads = runtime.threads;
  inference->precision = runtime.precision;
  Check(peer.graph.SetServiceObject(calculators::kInferenceService, inference));
  if (runtime.gpu.use == GpuUse::kOff && gles::Context::CurrentEglContext() == nullptr) return;
  peer.gpu = Check(calculators::GpuResources::Create(runtime.gpu));
  Check(peer.graph.SetServiceObject(calculators::kGpuService, peer.gpu));
}

// `config` is a File, or else text. `side_packets` has names and values in turn.
int64_t Create(const Object& config, bool is_file, const Object& roots, const Object& side_packets,
               const Object& runtime) {
  auto peer = std::make_shared<GraphPeer>();
  CalculatorGraph& graph = peer->graph;
  for (int32_t index = 0; index < roots.Length(); ++index) graph.AddRoot(roots.At(index).Text());
  Check(is_file ? graph.InitializeFromFile(config.Text())
                : graph.InitializeFromText(config.Text()));
  for (int32_t index = 0; index < side_packets.Length(); index += 2) {
    const std::string name = side_packets.At(index).Text();
    peer->side_packets[name] =
        ValuePacket(side_packets.At(index + 1), name, Check(graph.SidePacketTypes(name)));
  }
  SetServices(*peer, ReadRuntimeOptions(runtime));
  return Peer::Adopt(peer);
}

Object ListStreams(int64_t handle, bool inputs) {
  const auto peer = Peer::Find<GraphPeer>(handle);
  return NewList(inputs ? peer->graph.InputStreamNames() : peer->graph.OutputStreamNames(),
                 NewString);
}

// A time without a packet is reported as `absent`, unless that is null.
void Observe(int64_t handle, const Object& stream, const Object& kind, const Object& absent,
             const Object& listener) {
  const auto peer = Peer::Find<GraphPeer>(handle);
  const std::string name = stream.Text();
  const std::lock_guard lock(peer->setup_mutex);
  if (peer->started) Fail(FailedPrecondition("observe {} before the graph starts", name));
  RequireKind(kind.Text(), name, Check(peer->graph.StreamTypes(name)));
  const auto observer = [self = peer.get(), kind = kind.Text(), absent = absent.Keep(),
                         listener = listener.Keep()](const Packet& packet) {
    const bool returned = self->Notify([&] {
      CallListener(
          listener,
          packet.IsEmpty() ? Object::Share(absent.get()) : ReadPacket(kind, packet, self->gpu),
          packet.Timestamp().Value());
    });
    return returned ? absl::OkStatus() : absl::AbortedError("a listener threw an exception");
  };
  Check(peer->graph.ObserveOutputStream(name, observer, static_cast<bool>(absent)));
}

std::shared_ptr<GraphPeer> Started(int64_t handle) {
  auto peer = Peer::Find<GraphPeer>(handle);
  peer->Start();
  return peer;
}

void WaitUntilIdle(int64_t handle) {
  const auto peer = Started(handle);
  peer->Report(peer->graph.WaitUntilIdle());
}

template <typename Make>
void Send(int64_t handle, const Object& stream, int64_t timestamp_us, Make make) {
  const auto peer = Started(handle);
  const std::string name = stream.Text();
  const Packet packet = make(*peer, name, Check(peer->graph.StreamTypes(name)));
  // Throwing tells the caller that the graph does not have the frame.
  const absl::Status status =
      peer->graph.AddPacketToInputStream(name, packet.At(Timestamp(timestamp_us)));
  if (!status.ok()) peer->Report(status);
}

void SendFrame(int64_t handle, const Object& stream, const Object& frame, int64_t timestamp_us,
               const Object& on_release) {
  Send(handle, stream, timestamp_us,
       [&](GraphPeer& peer, std::string_view name, const TypeList& types) {
         return FramePacket(frame, std::make_shared<BorrowedFrame>(peer, frame, on_release), name,
                            types, peer.gpu);
       });
}

void SendValue(int64_t handle, const Object& stream, const Object& value, int64_t timestamp_us) {
  Send(handle, stream, timestamp_us, [&](Peer&, std::string_view name, const TypeList& types) {
    return ValuePacket(value, name, types);
  });
}

void Finish(int64_t handle) {
  const auto peer = Started(handle);
  peer->graph.CloseAllPacketSources().IgnoreError();  // It fails only as the run has.
  peer->Report(peer->graph.WaitUntilDone());
}

LISSOM_NATIVE(graphCreate, Create);
LISSOM_NATIVE(graphStreams, ListStreams);
LISSOM_NATIVE(graphObserve, Observe);
LISSOM_NATIVE(graphWaitUntilIdle, WaitUntilIdle);
LISSOM_NATIVE(graphSendFrame, SendFrame);
LISSOM_NATIVE(graphSendValue, SendValue);
LISSOM_NATIVE(graphFinish, Finish);

}  // namespace
}  // namespace lissom::jni
