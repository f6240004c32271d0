#include "lissom/graph/calculator_framework.h"

namespace lissom {
namespace {

// Sends each input stream and side packet to the output with the same tag and index.
class PassThroughCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    if (!cc->Inputs().SameAs(cc->Outputs()) ||
        (cc->OutputSidePackets().NumEntries() > 0 &&
         !cc->InputSidePackets().SameAs(cc->OutputSidePackets()))) {
      return absl::InvalidArgumentError("inputs and outputs must have the same tags and indices");
    }
    TieTypes(cc->Inputs(), cc->Outputs());
    TieTypes(cc->InputSidePackets(), cc->OutputSidePackets());
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    CopyInputHeadersToOutputs(cc->Inputs(), &cc->Outputs());
    const Packet* input = cc->InputSidePackets().begin();
    for (OutputSidePacket& output : cc->OutputSidePackets()) output.Set(*input++);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    OutputStream* output = cc->Outputs().begin();
    for (InputStream& input : cc->Inputs()) {
      if (!input.IsEmpty()) output->AddPacket(std::move(input.Value()));
      ++output;
    }
    return absl::OkStatus();
  }

 private:
  static void TieTypes(PacketTypeSet& inputs, PacketTypeSet& outputs) {
    for (PacketType& input : inputs) input.SetAny();
    const PacketType* input = inputs.begin();
    for (PacketType& output : outputs) output.SetSameAs(input++);
  }
};
REGISTER_CALCULATOR(PassThroughCalculator);

}  // namespace
}  // namespace lissom
