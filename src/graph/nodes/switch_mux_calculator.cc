#include <algorithm>
#include <vector>

#include "graph/nodes/switch_channel.h"
#include "graph/ring_queue.h"

namespace lissom::graph {
namespace {

// Gives a SwitchContainer's outputs what the active channel sends. It never waits for an inactive
// channel, which may have no offset and so pass no bounds.
class SwitchMuxCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    DeclareSelection(cc->InputSidePackets());
    TieChannelTypes(cc->Outputs(), cc->Inputs());
    TieChannelTypes(cc->OutputSidePackets(), cc->InputSidePackets());
    cc->Inputs().Tag("SWITCH").Set<ChannelSwitch>().Optional();
    cc->SetProcessTimestampBounds(true);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(const int channel, InitialChannel(*cc));
    const int sides = cc->OutputSidePackets().NumEntries();
    for (int i = 0; i < sides; ++i) {
      cc->OutputSidePackets().Get("DATA", i).Set(
          cc->InputSidePackets().Get("CHANNEL", channel * sides + i));
    }
    count_ = cc->Outputs().NumEntries();
    for (int i = 0; i < count_; ++i) {
      cc->Outputs().Get("DATA", i).SetHeader(
          cc->Inputs().Get("CHANNEL", channel * count_ + i).Header());
    }
    lanes_.resize(count_, Lane{channel});
    held_.resize(cc->Inputs().NumEntries("CHANNEL"));
    switches_ = cc->Inputs().GetId("SWITCH", 0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    Timestamp decided = Timestamp::PostStream();  // The channel is known up to here.
    if (switches_.IsValid()) {
      const Packet& change = cc->Inputs().Get(switches_).Value();
      decided = change.Timestamp();
      for (Lane& lane : lanes_) {
        if (!change.IsEmpty()) lane.switches.Push(Packet(change));
      }
    }
    for (int output = 0; output < count_; ++output) {
      // CHANNEL sorts before SWITCH, so its indices are its ids.
      for (int id = output; id < std::ssize(held_); id += count_) {
        const Packet& packet = cc->Inputs().Get(CollectionItemId(id)).Value();
        if (!packet.IsEmpty()) held_[id].Push(Packet(packet));
      }
      Forward(cc, output, decided);
    }
    return absl::OkStatus();
  }

 private:
  // The state of one output.
  struct Lane {
    int channel = 0;
    RingQueue<Packet> switches;  // Those that it has not yet followed.
  };

  void Forward(CalculatorContext* cc, int output_id, Timestamp decided) {
    Lane& lane = lanes_[output_id];
    OutputStream& output = cc->Outputs().Get(CollectionItemId(output_id));
    while (true) {
      const Timestamp end =
          lane.switches.empty() ? decided : lane.switches[0].Timestamp().PreviousAllowedInStream();
      const int active = lane.channel * count_ + output_id;
      const Timestamp settled =
          std::min(end, cc->Inputs().Get(CollectionItemId(active)).Value().Timestamp());
      for (int id = output_id; id < std::ssize(held_); id += count_) {
        while (!held_[id].empty() && held_[id][0].Timestamp() <= end) {
          Packet packet = held_[id].Pop();
          if (id == active && packet.Timestamp() >= output.NextTimestampBound()) {
            output.AddPacket(std::move(packet));
          } else {
            cc->Inputs().Get(CollectionItemId(id)).CountDropped();
          }
        }
      }
      output.AddPacket(Packet().At(settled));
      if (lane.switches.empty() || settled < lane.switches[0].Get<ChannelSwitch>().previous_end) {
        return;
      }
      output.AddPacket(Packet().At(end));
      lane.channel = lane.switches.Pop().Get<ChannelSwitch>().channel;
    }
  }

  int count_ = 0;
  std::vector<Lane> lanes_;
  std::vector<RingQueue<Packet>> held_;  // By input id.
  CollectionItemId switches_;
};
REGISTER_CALCULATOR(SwitchMuxCalculator);

}  // namespace
}  // namespace lissom::graph
