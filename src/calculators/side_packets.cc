// Calculators that make side packets from options, and streams from side packets.
#include <cstdint>

#include "calculators/support.h"
#include "mediapipe/calculators/core_options.pb.h"

namespace lissom::calculators {
namespace {

using Constant = ConstantSidePacketCalculatorOptions::ConstantSidePacket;

template <typename Repeated>
auto ToVector(const Repeated& values) {
  return std::vector(values.begin(), values.end());
}

// Calls `use` with the constant's value, as the type that its packet has.
template <typename Use>
absl::Status Visit(const Constant& constant, Use use) {
  switch (constant.value_case()) {
    case Constant::kIntValue:
      return use(int{constant.int_value()});
    case Constant::kInt64Value:
      return use(int64_t{constant.int64_value()});
    case Constant::kUint64Value:
      return use(uint64_t{constant.uint64_value()});
    case Constant::kFloatValue:
      return use(constant.float_value());
    case Constant::kDoubleValue:
      return use(constant.double_value());
    case Constant::kBoolValue:
      return use(constant.bool_value());
    case Constant::kStringValue:
      return use(constant.string_value());
    case Constant::kIntVectorValue:
      return use(ToVector(constant.int_vector_value().int_value()));
    case Constant::kFloatVectorValue:
      return use(ToVector(constant.float_vector_value().float_value()));
    case Constant::kStringVectorValue:
      return use(ToVector(constant.string_vector_value().string_value()));
    case Constant::VALUE_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError("a `packet` has no value");
}

class ConstantSidePacketCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    const auto& options = cc->Options<ConstantSidePacketCalculatorOptions>();
    MP_RETURN_IF_ERROR(RefuseUnknownFields(options));
    const int outputs = cc->OutputSidePackets().NumEntries("PACKET");
    LISSOM_REQUIRE(outputs == options.packet_size(),
                   "the options have {} packets for {} PACKET outputs", options.packet_size(),
                   outputs);
    for (int i = 0; i < outputs; ++i) {
      MP_RETURN_IF_ERROR(Visit(options.packet(i), [&]<typename T>(const T&) {
        cc->OutputSidePackets().Get("PACKET", i).Set<T>();
        return absl::OkStatus();
      }));
    }
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<ConstantSidePacketCalculatorOptions>();
    for (int i = 0; i < options.packet_size(); ++i) {
      MP_RETURN_IF_ERROR(Visit(options.packet(i), [&]<typename T>(const T& value) {
        cc->OutputSidePackets().Get("PACKET", i).Set(MakePacket<T>(value));
        return absl::OkStatus();
      }));
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* /*cc*/) override { return absl::OkStatus(); }
};
REGISTER_CALCULATOR(ConstantSidePacketCalculator);

// Sends each untagged side packet on the output of the same index, when the outputs' tag says.
class SidePacketToStreamCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(RequireOneOf(
        cc->Outputs(),
        {"AT_TICK", "AT_FIRST_TICK", "AT_ZERO", "AT_TIMESTAMP", "AT_PRESTREAM", "AT_POSTSTREAM"}));
    const std::string tag = *cc->Outputs().GetTags().begin();
    if (tag.ends_with("_TICK")) {
      cc->Inputs().Tag("TICK").SetAny();
      cc->SetTimestampOffset(0);
    }
    if (tag == "AT_TIMESTAMP") cc->InputSidePackets().Tag("TIMESTAMP").Set<int64_t>();
    for (int i = 0; i < cc->Outputs().NumEntries(tag); ++i) {
      cc->Outputs().Get(tag, i).SetSameAs(&cc->InputSidePackets().Index(i).SetAny());
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    OutputStreamShardSet& outputs = cc->Outputs();
    const bool ticks = cc->Inputs().NumEntries() > 0;
    const Timestamp time = ticks ? cc->InputTimestamp() : FixedTime(cc);
    for (CollectionItemId id = outputs.BeginId(); id < outputs.EndId(); ++id) {
      if (outputs.Get(id).IsClosed()) continue;
      outputs.Get(id).AddPacket(cc->InputSidePackets().Index(id.value()).At(time));
      if (!outputs.HasTag("AT_TICK")) outputs.Get(id).Close();
    }
    return ticks ? absl::OkStatus() : tool::StatusStop();
  }

 private:
  static Timestamp FixedTime(CalculatorContext* cc) {
    if (cc->Outputs().HasTag("AT_PRESTREAM")) return Timestamp::PreStream();
    if (cc->Outputs().HasTag("AT_POSTSTREAM")) return Timestamp::PostStream();
    int64_t time = 0;
    Update(time, cc->InputSidePackets(), "TIMESTAMP");
    return Timestamp(time);
  }
};
REGISTER_CALCULATOR(SidePacketToStreamCalculator);

}  // namespace
}  // namespace lissom::calculators
