// The GPU delegates. They replace no nodes: an interpreter that gets one turns on the GPU backend.
#pragma once

#include <memory>
#include <vector>

#include "backends/gles/has_gpu.h"
#include "lissom/base/precision.h"
#include "lissom/host/gpu_session.h"
#include "lissom/runtime/subgraph.h"
#include "tensorflow/lite/core/c/common.h"

namespace lissom::capi {

// Shared with the interpreters, because some clients delete the delegate first.
class GpuDelegate {
 public:
  // What a binding's index counts.
  enum class Port : uint8_t { kTensor, kInput, kOutput };

  // Null for any other kind of delegate.
  static std::shared_ptr<GpuDelegate> From(const TfLiteDelegate* delegate);

  GpuDelegate(const GpuOptions& options, Precision precision)
      : session_(options), precision_(precision) {}

  GpuSession& session() { return session_; }
  Precision precision() const { return precision_; }
  // Counts the calls of Bind.
  uint64_t version() const { return version_; }

  Status Bind(Port port, int index, uint32_t buffer);
  Status ApplyBindings(Subgraph& graph) const;

 private:
  struct Binding {
    Port port;
    int index;
    uint32_t buffer;
  };

  GpuSession session_;
  Precision precision_;
  std::vector<Binding> bindings_;
  uint64_t version_ = 0;
};

}  // namespace lissom::capi
