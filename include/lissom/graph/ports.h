// A node's streams and side packets, as seen from one call of Open, Process or Close. Misuse, such
// as a packet of the wrong type or below the bound, throws std::logic_error and so fails the run.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "lissom/graph/collection.h"
#include "lissom/graph/forward.h"
#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"

namespace lissom {

class InputStream {
 public:
  // If the stream has no packet in this call, an empty one at the stream's latest settled time.
  // A calculator may move from it.
  Packet& Value() { return packet_; }
  const Packet& Value() const { return packet_; }
  template <typename T>
  const T& Get() const {
    return packet_.Get<T>();
  }
  bool IsEmpty() const { return packet_.IsEmpty(); }
  // Whether no packet will follow.
  bool IsDone() const { return done_; }
  const Packet& Header() const { return header_; }
  const std::string& Name() const { return *name_; }

  // Reports that the calculator discarded packets of this stream, for the profiler's drop counts.
  void CountDropped(int64_t count = 1) { dropped_ += count; }

 private:
  friend class graph::Node;

  Packet packet_;
  bool done_ = false;
  int64_t dropped_ = 0;
  Packet header_;
  const std::string* name_ = nullptr;
};

// Consumers see what was added once the call returns.
class OutputStream {
 public:
  // An empty packet only moves the bound past its timestamp.
  void AddPacket(Packet packet);
  // Takes ownership of `value`.
  template <typename T>
  void Add(T* value, Timestamp timestamp) {
    AddPacket(Adopt(value).At(timestamp));
  }

  // Promises that no packet below `bound` follows. A bound below the present one changes nothing.
  void SetNextTimestampBound(Timestamp bound) {
    if (bound > bound_) bound_ = bound;
  }
  Timestamp NextTimestampBound() const { return bound_; }
  void Close() { bound_ = Timestamp::Done(); }
  bool IsClosed() const { return bound_ == Timestamp::Done(); }

  // Promises that an input at time t gives no output below t + offset, so that bounds pass through
  // the node without a call of Process.
  void SetOffset(TimestampDiff offset) {
    has_offset_ = true;
    offset_ = offset;
  }
  bool OffsetEnabled() const { return has_offset_; }
  TimestampDiff Offset() const { return offset_; }

  // Set in Open, for consumers to read in theirs.
  void SetHeader(const Packet& header) { header_ = header; }
  const Packet& Header() const { return header_; }
  const std::string& Name() const { return *name_; }

 private:
  friend class graph::Node;

  std::vector<Packet> added_;
  Timestamp bound_ = Timestamp::PreStream();
  bool has_packets_ = false;
  bool has_offset_ = false;
  TimestampDiff offset_;
  const TypeList* types_ = nullptr;
  Packet header_;
  const std::string* name_ = nullptr;
};

class OutputSidePacket {
 public:
  // Once per run, usually in Open. Nodes that read it are opened afterwards.
  void Set(const Packet& packet);

 private:
  friend class graph::Node;

  Packet packet_;
  const TypeList* types_ = nullptr;
  const std::string* name_ = nullptr;
};

using InputStreamShard = InputStream;
using OutputStreamShard = OutputStream;
using InputStreamShardSet = Collection<InputStream>;
using OutputStreamShardSet = Collection<OutputStream>;
using OutputSidePacketSet = Collection<OutputSidePacket>;
using PacketSet = Collection<Packet>;

// Gives each output the header of the input with the same tag and index.
void CopyInputHeadersToOutputs(const InputStreamShardSet& inputs, OutputStreamShardSet* outputs);

}  // namespace lissom
