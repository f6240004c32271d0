#pragma once

#include <vector>

#include "capi/conversions.h"
#include "lissom/ops/resources.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::capi {

// A TfLiteTensor for each tensor of a graph, then those that C kernels add.
//
// Most point at the runtime's memory. Those that C code may reallocate (string inputs, and dynamic
// outputs of C kernels) own theirs, which is copied to the runtime before it is read.
class TensorMirror {
 public:
  explicit TensorMirror(Subgraph& graph) : graph_(graph) {}
  TensorMirror(const TensorMirror&) = delete;
  ~TensorMirror();

  // Call once, before anything else.
  void Load();

  size_t size() const { return tensors_.size(); }
  TfLiteTensor* begin() { return tensors_.data(); }
  TfLiteTensor* end() { return begin() + size(); }
  TfLiteTensor& operator[](int index) { return tensors_[index]; }

  // Brings a struct up to date with the runtime, unless it owns its data.
  TfLiteTensor& Publish(int index);
  void PublishAll();
  // Makes a tensor dynamic and the owner of its data, which starts out null.
  void Detach(int index);
  // Drops a tensor's data, and leaves it as one that the runtime has yet to allocate.
  void Forget(int index);

  // Appends empty tensors. Moves the others unless there is room.
  void Add(int count);
  // Gives an added tensor memory for its size, unless it is dynamic.
  Status AllocateAdded(int index);
  // Makes room for the few tensors that a kernel may add while it holds pointers to others.
  void KeepRoom();

 private:
  Subgraph& graph_;
  std::vector<TfLiteTensor> tensors_;
  std::vector<OwnedTensor> added_memory_;
};

}  // namespace lissom::capi
