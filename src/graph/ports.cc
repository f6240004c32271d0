#include "lissom/graph/ports.h"

#include <stdexcept>

#include "graph/errors.h"
#include "graph/packet_rules.h"

namespace lissom {
namespace graph {

std::string DescribeTypes(const TypeList& types) {
  std::string text;
  for (const std::type_info* type : types) {
    absl::StrAppend(&text, text.empty() ? "" : " or ", TypeName(*type));
  }
  return text;
}

absl::Status CheckSidePacket(const std::string& name, const TypeList& types, const Packet& packet) {
  if (packet.IsEmpty()) return Invalid("side packet ", Quoted(name), " is empty");
  if (Accepts(types, packet.Type())) return absl::OkStatus();
  return Invalid("side packet ", Quoted(name), " takes ", DescribeTypes(types), ", not ",
                 packet.DebugTypeName());
}

absl::Status CheckStreamPacket(const std::string& name, const TypeList& types, Timestamp bound,
                               bool has_packets, const Packet& packet) {
  const Timestamp time = packet.Timestamp();
  if (bound == Timestamp::Done()) {
    return absl::FailedPreconditionError("stream " + Quoted(name) + " is closed");
  }
  if (!time.IsAllowedInStream()) {
    return Invalid("stream ", Quoted(name), " got a packet at ", time.DebugString(),
                   "; give it a time with At()");
  }
  if (bound == Timestamp::OneOverPostStream() || (time == Timestamp::PostStream() && has_packets)) {
    return Invalid("stream ", Quoted(name), " got a packet at ", time.DebugString(),
                   ", but one at PreStream or PostStream must be alone, and none may follow Max");
  }
  if (time < bound) {
    return Invalid("stream ", Quoted(name), " got a packet at ", time.DebugString(),
                   ", but is already at ", bound.PreviousAllowedInStream().DebugString(),
                   "; timestamps must increase");
  }
  if (packet.IsEmpty() || Accepts(types, packet.Type())) return absl::OkStatus();
  return Invalid("stream ", Quoted(name), " takes ", DescribeTypes(types), ", not ",
                 packet.DebugTypeName());
}

void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw std::logic_error(std::string(status.message()));
}

}  // namespace graph

void OutputStream::AddPacket(Packet packet) {
  const Timestamp time = packet.Timestamp();
  if (packet.IsEmpty()) {
    // Inputs with nothing settled yet hold empty packets at Unstarted, and nodes forward those.
    if (time.IsAllowedInStream()) SetNextTimestampBound(time.NextAllowedInStream());
    return;
  }
  if (time < bound_ || !time.IsRangeValue() || !graph::Accepts(*types_, packet.Type())) {
    graph::ThrowIfError(graph::CheckStreamPacket(*name_, *types_, bound_, has_packets_, packet));
  }
  bound_ = time.NextAllowedInStream();
  has_packets_ = true;
  added_.push_back(std::move(packet));
}

void OutputSidePacket::Set(const Packet& packet) {
  if (!packet_.IsEmpty()) {
    throw std::logic_error("side packet " + graph::Quoted(*name_) + " is already set");
  }
  graph::ThrowIfError(graph::CheckSidePacket(*name_, *types_, packet));
  packet_ = packet;
}

void CopyInputHeadersToOutputs(const InputStreamShardSet& inputs, OutputStreamShardSet* outputs) {
  for (CollectionItemId id = inputs.BeginId(); id < inputs.EndId(); ++id) {
    if (inputs.Get(id).Header().IsEmpty()) continue;
    const auto [tag, index] = inputs.TagAndIndexFromId(id);
    const CollectionItemId output = outputs->GetId(tag, index);
    if (output.IsValid()) outputs->Get(output).SetHeader(inputs.Get(id).Header());
  }
}

}  // namespace lissom
