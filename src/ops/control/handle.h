// What the ops that name a variable or a hash table share.
#pragma once

#include "lissom/ops/resources.h"
#include "ops/common/define.h"

namespace lissom::ops {

// Writes a resource's id, which never changes, so the op may be folded.
struct HandleOp {
  static constexpr TypeSet kTypes = {DataType::kResource};

  struct Params {
    int32_t resource;
    LISSOM_FIELDS(resource)
  };

  static Status Run(const Params& params, RunContext& context) {
    *context.output(0).as<int32_t>() = params.resource;
    return OkStatus();
  }
};

}  // namespace lissom::ops
