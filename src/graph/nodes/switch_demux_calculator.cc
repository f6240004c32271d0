#include <algorithm>

#include "graph/nodes/switch_channel.h"
#include "mediapipe/framework/tool/switch_container.pb.h"

namespace lissom::graph {
namespace {

// Sends a SwitchContainer's inputs to the active channel. The others cost nothing meanwhile.
class SwitchDemuxCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    DeclareSelection(cc->Inputs());
    DeclareSelection(cc->InputSidePackets());
    TieChannelTypes(cc->Inputs(), cc->Outputs());
    cc->Outputs().Tag("SWITCH").Set<ChannelSwitch>().Optional();
    cc->SetProcessTimestampBounds(true);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(channel_, InitialChannel(*cc));
    selected_ = channel_;
    async_ = cc->Options<SwitchContainerOptions>().async_selection();
    count_ = cc->Inputs().NumEntries("DATA");
    data_ = cc->Inputs().BeginId("DATA");
    channels_ = cc->Outputs().BeginId("CHANNEL");
    selection_ = cc->Inputs().GetId(cc->Inputs().HasTag("SELECT") ? "SELECT" : "ENABLE", 0);
    for (int i = 0; i < cc->Outputs().NumEntries("CHANNEL"); ++i) {
      cc->Outputs().Get(channels_ + i).SetHeader(cc->Inputs().Get(data_ + i % count_).Header());
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (selection_.IsValid()) MP_RETURN_IF_ERROR(FollowSelection(cc));
    for (int i = 0; i < count_; ++i) {
      // An empty packet carries the input's bound.
      cc->Outputs()
          .Get(channels_ + (channel_ * count_ + i))
          .AddPacket(std::move(cc->Inputs().Get(data_ + i).Value()));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status FollowSelection(CalculatorContext* cc) {
    const Packet& selection = cc->Inputs().Get(selection_).Value();
    if (!selection.IsEmpty()) {
      MP_ASSIGN_OR_RETURN(selected_, ChannelOf(selection, *cc));
    }
    const bool on_arrival = async_ && count_ > 0;
    bool has_data = false;
    Timestamp settled = on_arrival ? Timestamp::Max() : selection.Timestamp();
    for (int i = 0; i < count_; ++i) {
      const Packet& packet = cc->Inputs().Get(data_ + i).Value();
      has_data |= !packet.IsEmpty();
      settled = std::min(settled, packet.Timestamp());
    }
    OutputStream& switches = cc->Outputs().Tag("SWITCH");
    if (selected_ != channel_ && (has_data || !on_arrival)) {
      channel_ = selected_;
      const ChannelSwitch change{channel_, std::exchange(last_data_, Timestamp::Unset())};
      switches.AddPacket(MakePacket<ChannelSwitch>(change).At(cc->InputTimestamp()));
    }
    if (has_data) last_data_ = cc->InputTimestamp();
    switches.AddPacket(Packet().At(settled));
    return absl::OkStatus();
  }

  int channel_ = 0;
  int selected_ = 0;  // Ahead of channel_ while an asynchronous selection waits for data.
  bool async_ = false;
  int count_ = 0;
  CollectionItemId data_;
  CollectionItemId channels_;
  CollectionItemId selection_;
  Timestamp last_data_;
};
REGISTER_CALCULATOR(SwitchDemuxCalculator);

}  // namespace
}  // namespace lissom::graph
