// Softmax, sums and means along the last axis.

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {

Status AddChannelFunction(Builder& builder, const Operation& operation) {
  const bool is_softmax = operation.kind == passes::Kind::kSoftmax;
  const ImageShape& shape = operation.input_shape;
  const ChannelKernels kernels = SelectChannelKernels();
  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.Input(operation.input, shape));
  layer.work = ElementCount(shape) * (is_softmax ? 8 : 1) * kWorkPerElement;
  layer.run = [kernel = is_softmax ? kernels.softmax : kernels.sum, shape,
               factor = operation.factor](const Job& job) {
    ForEachContiguousRun(job, [&](IndexRange rows) {
      kernel({job.input.Row<float>(rows.begin), job.input.stride, rows.size() * shape.width,
              shape.channels, factor, job.output.Row<float>(rows.begin), job.output.stride});
    });
  };
  return builder.Finish(operation, operation.output_shape.channels, std::move(layer));
}

}  // namespace lissom::cpu
