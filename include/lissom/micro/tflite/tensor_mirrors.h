#pragma once

#include <cstddef>

#include "lissom/base/allocator.h"
#include "lissom/runtime/subgraph.h"
#include "tensorflow/lite/core/c/common.h"

namespace lissom::micro {

// TfLiteTensors that show some tensors of a graph.
class TensorMirrors {
 public:
  explicit TensorMirrors(Allocator& allocator) : mirrors_(allocator), integers_(allocator) {}

  // Shows `inputs` and then `outputs` as they are now; kNoTensor leaves a blank. Later calls with
  // the same lists keep the TfLiteTensors where they are. Unless `own_dims` is set, dimensions may
  // point into the model file; with it they can be written, up to kMaxRank.
  Status Show(const Subgraph& graph, Indices inputs, Indices outputs, bool own_dims = false);

  size_t size() const { return mirrors_.size(); }
  TfLiteTensor& operator[](size_t index) { return mirrors_[index].parts.tensor; }

 private:
  struct Parts {
    TfLiteTensor tensor;
    TfLiteAffineQuantization affine;
  };
  // The words give it one size on all 32-bit targets, whatever the size of their enums.
  union Mirror {
    Parts parts;
    void* words[19];
    LISSOM_LAYOUT(words)
  };

  Array<Mirror> mirrors_;
  Array<int> integers_;  // The TfLiteIntArrays that the file does not hold.
};

}  // namespace lissom::micro
