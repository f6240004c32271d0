// Calculators that decide which packets go on, and when.
#include <algorithm>
#include <deque>
#include <optional>

#include "calculators/support.h"
#include "mediapipe/calculators/core_options.pb.h"

namespace lissom::calculators {
namespace {

// Lets nothing follow at or before `settled`.
void Settle(OutputStream& output, Timestamp settled) {
  if (settled >= Timestamp::Max()) {
    output.Close();
  } else if (settled.IsAllowedInStream()) {
    output.SetNextTimestampBound(settled.NextAllowedInStream());
  }
}

// Admits frames of input 0 while few enough are in flight, and drops the rest. A frame is in flight
// until FINISHED reaches its time. Other inputs follow the latest decision at or before their time.
class FlowLimiterCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Index(0).SetAny();
    DeclareForwarded(cc, "");
    cc->Inputs().Tag("FINISHED").SetAny();
    Accept<int>(cc->InputSidePackets(), "MAX_IN_FLIGHT");
    Accept<FlowLimiterCalculatorOptions>(cc->InputSidePackets(), "OPTIONS");
    Accept<bool>(cc->Outputs(), "ALLOW");
    cc->SetInputStreamHandler("ImmediateInputStreamHandler");
    cc->SetProcessTimestampBounds(true);
    return RefuseUnknownFields(cc->Options<FlowLimiterCalculatorOptions>());
  }

  absl::Status Open(CalculatorContext* cc) override {
    auto options = cc->Options<FlowLimiterCalculatorOptions>();
    if (const auto* more = Find<FlowLimiterCalculatorOptions>(cc->InputSidePackets(), "OPTIONS")) {
      options.MergeFrom(*more);
    }
    int max_in_flight = options.max_in_flight();
    Update(max_in_flight, cc->InputSidePackets(), "MAX_IN_FLIGHT");
    LISSOM_REQUIRE(max_in_flight >= 0 && options.max_in_queue() >= 0,
                   "`max_in_flight` and `max_in_queue` cannot be negative");
    max_in_flight_ = max_in_flight;
    max_queued_ = options.max_in_queue();
    timeout_ = options.in_flight_timeout();
    queues_.resize(cc->Inputs().NumEntries(""));
    CopyInputHeadersToOutputs(cc->Inputs(), &cc->Outputs());
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    for (int i = 0; i < StreamCount(); ++i) {
      const Packet& packet = cc->Inputs().Index(i).Value();
      if (!packet.IsEmpty()) queues_[i].push_back(packet);
    }
    ReleaseFinished(cc);
    const Timestamp decided = Decide(cc);
    for (int i = 1; i < StreamCount(); ++i) Follow(cc, i, decided);
    ForgetDecisions(cc);
    return absl::OkStatus();
  }

  absl::Status Close(CalculatorContext* cc) override {
    for (int i = 0; i < StreamCount(); ++i) {
      cc->Inputs().Index(i).CountDropped(std::ssize(queues_[i]));
    }
    return absl::OkStatus();
  }

 private:
  struct Decision {
    Timestamp from;
    bool allowed;
  };

  int StreamCount() const { return static_cast<int>(queues_.size()); }

  // Everything on the input up to this time has been sent or dropped.
  Timestamp Handled(CalculatorContext* cc, int index) const {
    return queues_[index].empty() ? cc->Inputs().Index(index).Value().Timestamp()
                                  : queues_[index].front().Timestamp().PreviousAllowedInStream();
  }

  void ReleaseFinished(CalculatorContext* cc) {
    const Timestamp finished = cc->Inputs().Tag("FINISHED").Value().Timestamp();
    const Timestamp now = cc->Inputs().Index(0).Value().Timestamp();
    const bool can_expire = timeout_ > 0 && now.IsRangeValue() && now != Timestamp::Max();
    while (!in_flight_.empty() && (in_flight_.front() <= finished ||
                                   (can_expire && now - in_flight_.front() > timeout_))) {
      in_flight_.pop_front();
    }
  }

  // Returns the time up to which all is decided.
  Timestamp Decide(CalculatorContext* cc) {
    std::deque<Packet>& queue = queues_[0];
    const bool reports = cc->Outputs().HasTag("ALLOW");
    while (!queue.empty()) {
      const bool allowed = in_flight_.size() < max_in_flight_;
      if (!allowed && queue.size() <= max_queued_) break;
      const Timestamp time = queue.front().Timestamp();
      if (allowed) {
        in_flight_.push_back(time);
        cc->Outputs().Index(0).AddPacket(std::move(queue.front()));
      } else {
        cc->Inputs().Index(0).CountDropped();
      }
      queue.pop_front();
      if (reports) cc->Outputs().Tag("ALLOW").AddPacket(MakePacket<bool>(allowed).At(time));
      if (StreamCount() > 1) decisions_.push_back({time, allowed});
    }
    const Timestamp decided = Handled(cc, 0);
    Settle(cc->Outputs().Index(0), decided);
    if (reports) Settle(cc->Outputs().Tag("ALLOW"), decided);
    return decided;
  }

  void Follow(CalculatorContext* cc, int index, Timestamp decided) {
    std::deque<Packet>& queue = queues_[index];
    const bool all_decided = decided >= Timestamp::Max();
    for (; !queue.empty() && (all_decided || queue.front().Timestamp() <= decided);
         queue.pop_front()) {
      const auto later =
          std::ranges::upper_bound(decisions_, queue.front().Timestamp(), {}, &Decision::from);
      if (later == decisions_.begin() || std::prev(later)->allowed) {
        cc->Outputs().Index(index).AddPacket(std::move(queue.front()));
      } else {
        cc->Inputs().Index(index).CountDropped();
      }
    }
    Settle(cc->Outputs().Index(index), Handled(cc, index));
  }

  void ForgetDecisions(CalculatorContext* cc) {
    Timestamp handled = Timestamp::Done();
    for (int i = 1; i < StreamCount(); ++i) handled = std::min(handled, Handled(cc, i));
    while (decisions_.size() > 1 && decisions_[1].from <= handled) decisions_.pop_front();
  }

  size_t max_in_flight_ = 0;
  size_t max_queued_ = 0;
  TimestampDiff timeout_;
  std::vector<std::deque<Packet>> queues_;
  std::deque<Timestamp> in_flight_;
  std::deque<Decision> decisions_;
};
REGISTER_CALCULATOR(FlowLimiterCalculator);

// Passes or drops its untagged inputs, as an ALLOW or DISALLOW stream or side packet says.
class GateCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    int controls = 0;
    for (PacketTypeSet* ports : {&cc->Inputs(), &cc->InputSidePackets()}) {
      for (const char* tag : {"ALLOW", "DISALLOW"}) {
        ports->Tag(tag).Set<bool>().Optional();
        controls += ports->NumEntries(tag);
      }
    }
    LISSOM_REQUIRE(controls <= 1, "connect only one ALLOW or DISALLOW stream or side packet");
    LISSOM_REQUIRE(cc->Inputs().NumEntries() > 0, "there are no input streams");
    DeclareForwarded(cc, "");
    Accept<bool>(cc->Outputs(), "STATE_CHANGE");
    return DeclareSynchronous<GateCalculatorOptions>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<GateCalculatorOptions>();
    usual_ = options.allow();
    for (const bool allows : {true, false}) {
      const char* tag = allows ? "ALLOW" : "DISALLOW";
      if (cc->Inputs().HasTag(tag)) {
        control_ = cc->Inputs().GetId(tag, 0);
        control_allows_ = allows;
        usual_ = options.empty_packets_as_allow();
      } else if (const bool* value = Find<bool>(cc->InputSidePackets(), tag)) {
        usual_ = *value == allows;
        shut_for_good_ = !usual_;
      }
    }
    const auto initial = options.initial_gate_state();
    if (initial == options.GATE_ALLOW || initial == options.GATE_DISALLOW) {
      was_open_ = initial == options.GATE_ALLOW;
    }
    streams_ = cc->Inputs().NumEntries("");
    CopyInputHeadersToOutputs(cc->Inputs(), &cc->Outputs());
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    bool open = usual_;
    if (control_.IsValid() && !cc->Inputs().Get(control_).IsEmpty()) {
      open = cc->Inputs().Get(control_).Get<bool>() == control_allows_;
    }
    if (was_open_ == !open) Send(cc, "STATE_CHANGE", open);
    was_open_ = open;
    // Untagged ports come first.
    for (CollectionItemId id(0); id.value() < streams_; ++id) {
      InputStream& input = cc->Inputs().Get(id);
      if (shut_for_good_) cc->Outputs().Get(id).Close();
      if (input.IsEmpty()) continue;
      if (open) {
        cc->Outputs().Get(id).AddPacket(std::move(input.Value()));
      } else {
        input.CountDropped();
      }
    }
    return absl::OkStatus();
  }

 private:
  int streams_ = 0;
  CollectionItemId control_;
  bool control_allows_ = true;
  bool usual_ = false;  // Whether the gate is open when no control packet comes.
  bool shut_for_good_ = false;
  std::optional<bool> was_open_;
};
REGISTER_CALCULATOR(GateCalculator);

// For each MAIN packet, sends the LOOP packet that belongs to the MAIN packet before it, if any.
class PreviousLoopbackCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("MAIN").SetAny();
    cc->Outputs().Tag("PREV_LOOP").SetSameAs(&cc->Inputs().Tag("LOOP").SetAny());
    cc->SetInputStreamHandler("ImmediateInputStreamHandler");
    cc->SetProcessTimestampBounds(true);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    cc->Outputs().Tag("PREV_LOOP").SetHeader(cc->Inputs().Tag("LOOP").Header());
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const Packet& main = cc->Inputs().Tag("MAIN").Value();
    Packet& loop = cc->Inputs().Tag("LOOP").Value();
    OutputStream& output = *cc->Outputs().begin();
    main_settled_ = std::max(main_settled_, main.Timestamp());
    loop_settled_ = std::max(loop_settled_, loop.Timestamp());
    if (!main.IsEmpty()) {
      requests_.push_back({main.Timestamp(), std::exchange(last_main_, main.Timestamp())});
    }
    if (!loop.IsEmpty()) results_.push_back(std::move(loop));

    while (true) {
      const Timestamp wanted = requests_.empty() ? last_main_ : requests_.front().wanted;
      while (!results_.empty() && results_.front().Timestamp() < wanted) results_.pop_front();
      if (requests_.empty() || loop_settled_ < wanted) break;
      if (!results_.empty() && results_.front().Timestamp() == wanted) {
        output.AddPacket(std::move(results_.front()).At(requests_.front().at));
        results_.pop_front();
      }
      requests_.pop_front();
    }
    Settle(output,
           requests_.empty() ? main_settled_ : requests_.front().at.PreviousAllowedInStream());
    return absl::OkStatus();
  }

 private:
  struct Request {
    Timestamp at;
    Timestamp wanted;  // Unset for the first.
  };

  Timestamp last_main_;
  Timestamp main_settled_;
  Timestamp loop_settled_;
  std::deque<Request> requests_;
  std::deque<Packet> results_;
};
REGISTER_CALCULATOR(PreviousLoopbackCalculator);

// Compares FLOAT with a threshold. FLAG tells whether it is greater; ACCEPT and REJECT carry the
// same answer, each only when it is theirs.
class ThresholdingCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("FLOAT").Set<float>();
    Accept<double>(cc->Inputs(), "THRESHOLD");
    Accept<double>(cc->InputSidePackets(), "THRESHOLD");
    for (const char* tag : {"FLAG", "ACCEPT", "REJECT"}) Accept<bool>(cc->Outputs(), tag);
    const int sources = cc->Inputs().NumEntries("THRESHOLD") + cc->InputSidePackets().NumEntries() +
                        (cc->Options<ThresholdingCalculatorOptions>().has_threshold() ? 1 : 0);
    LISSOM_REQUIRE(sources <= 1, "give the threshold as one of option, stream and side packet");
    return DeclareSynchronous<ThresholdingCalculatorOptions>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    threshold_ = cc->Options<ThresholdingCalculatorOptions>().threshold();
    Update(threshold_, cc->InputSidePackets(), "THRESHOLD");
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    Update(threshold_, cc->Inputs(), "THRESHOLD");
    if (const float* value = Find<float>(cc->Inputs(), "FLOAT")) {
      const bool above = *value > threshold_;
      Send(cc, "FLAG", above);
      Send(cc, above ? "ACCEPT" : "REJECT", above);
    }
    return absl::OkStatus();
  }

 private:
  double threshold_ = 0;
};
REGISTER_CALCULATOR(ThresholdingCalculator);

}  // namespace
}  // namespace lissom::calculators
