// Each function adds the layers for one kind of operation.
#pragma once

#include "backends/cpu/builder.h"

namespace lissom::cpu {

Status AddConv(Builder& builder, const Operation& operation);
Status AddTransposeConv(Builder& builder, const Operation& operation);
Status AddDepthwise(Builder& builder, const Operation& operation);
Status AddPool(Builder& builder, const Operation& operation);
Status AddResize(Builder& builder, const Operation& operation);
Status AddPad(Builder& builder, const Operation& operation);
Status AddElementwise(Builder& builder, const Operation& operation);

// Copies pixels from one stride to another. The caller sets the layer's buffers.
Layer CopyLayer(const Buffer& from, const Buffer& to);

// Calls `function(rows)` for each run of the job's rows that is contiguous in all of its planes.
template <typename Function>
void ForEachContiguousRun(const Job& job, Function function) {
  for (int32_t y = job.rows.begin; y < job.rows.end;) {
    int32_t count = job.rows.end - y;
    if (count > 1) {
      count = std::min({count, job.input.ContiguousRows(y), job.output.ContiguousRows(y)});
      if (job.second.data != nullptr) count = std::min(count, job.second.ContiguousRows(y));
    }
    function(IndexRange{y, y + count});
    y += count;
  }
}

// The elements of one image.
inline int64_t ElementCount(const ImageShape& shape) {
  return int64_t{shape.height} * shape.width * shape.channels;
}

// What moving one element through a layer costs, in multiply-adds.
inline constexpr int64_t kWorkPerElement = 3;

}  // namespace lissom::cpu
