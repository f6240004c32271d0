// BUCKETIZE: for each value, the number of boundaries that are not above it.

#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

struct Bucketize {
  static constexpr TypeSet kTypes = TypeSet::Of<float, double, int32_t, int64_t>();

  struct Params {
    std::span<const float> boundaries;
    LISSOM_FIELDS(boundaries)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    params.boundaries = AsSpan(OptionsOf<schema::BucketizeOptions>(context.def()).boundaries());
    LISSOM_ENSURE(std::ranges::is_sorted(params.boundaries), "the boundaries are not sorted");
    return context.SetOutput(0, DataType::kInt32, context.input(0).shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    return MapElements<float, double, int32_t, int64_t>(context, [=](auto value) {
      const auto above =
          std::upper_bound(params.boundaries.begin(), params.boundaries.end(), value);
      return static_cast<int32_t>(above - params.boundaries.begin());
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kBucketize, Bucketize);

}  // namespace lissom::ops
