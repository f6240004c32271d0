// LSH_PROJECTION. Inputs: seeds [hashes, bits], items, optionally a weight for each item. Each seed
// gives one bit: the sign of the weighted sum of the items, hashed with that seed.

#include <cstring>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/control/fingerprint.h"

namespace lissom::ops {
namespace {

struct LshProjection {
  static constexpr TypeSet kTypes = kWholeByteTypes | TypeSet{DataType::kString};
  static constexpr int kTypedInput = 1;
  static constexpr int kMaxBits = 32;

  struct Params {
    int32_t key;    // Scratch for a seed followed by an item.
    bool is_dense;  // An output for each bit, rather than a bucket number for each hash.
    LISSOM_FIELDS(key, is_dense)
  };

  // Strings are cut into equal pieces of their stored bytes too.
  static size_t ItemBytes(const Tensor& items) {
    return items.bytes / static_cast<size_t>(items.shape[0]);
  }

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 2));
    const Shape& seeds = context.input(0).shape;
    const Tensor& items = context.input(1);
    LISSOM_ENSURE(seeds[1] <= kMaxBits, "a hash has {} bits, more than {}", seeds[1], kMaxBits);
    LISSOM_ENSURE(items.rank() > 0 && items.shape[0] > 0, "shape {} holds no items", items.shape);
    if (context.has_input(2)) {
      LISSOM_TRY(context.CheckInput(2, DataType::kFloat32));
      LISSOM_ENSURE(context.input(2).elements() == items.shape[0], "weights {} do not fit {} items",
                    context.input(2).shape, items.shape[0]);
    }
    const auto type = OptionsOf<schema::LSHProjectionOptions>(context.def()).type();
    params.is_dense = type == schema::LSHProjectionType::DENSE;
    LISSOM_ENSURE(params.is_dense || type == schema::LSHProjectionType::SPARSE,
                  "unknown projection type {}", static_cast<int>(type));
    // The size of strings is known only with their value.
    if (items.type == DataType::kString) LISSOM_TRY(context.RequireValue(1));
    LISSOM_ASSIGN(params.key, context.ReserveScratch<char>(
                                  static_cast<int64_t>(sizeof(float) + ItemBytes(items))));
    return context.SetOutput(0, DataType::kInt32, {params.is_dense ? seeds.elements() : seeds[0]});
  }

  static uint32_t SignBit(const Tensor& items, const float* weights, float seed, char* key) {
    const size_t item_bytes = ItemBytes(items);
    std::memcpy(key, &seed, sizeof(seed));
    double sum = 0;
    for (int32_t item = 0; item < items.shape[0]; ++item) {
      CopyBytes(key + sizeof(seed), items.as<char>() + item * item_bytes, item_bytes);
      const auto hash = static_cast<int64_t>(Fingerprint64({key, sizeof(seed) + item_bytes}));
      sum += static_cast<double>(hash) * (weights != nullptr ? weights[item] : 1.0F);
    }
    return sum > 0 ? 1 : 0;
  }

  static Status Run(const Params& params, RunContext& context) {
    const Shape& shape = context.input(0).shape;
    const auto* seed = context.input(0).as<float>();
    auto* output = context.output(0).as<uint32_t>();
    if (context.output(0).elements() == 0) return OkStatus();
    for (int32_t hash = 0; hash < shape[0]; ++hash) {
      // Starting from the hash's number gives each hash its own range of buckets.
      auto bucket = static_cast<uint32_t>(hash);
      for (int32_t position = 0; position < shape[1]; ++position) {
        const uint32_t bit = SignBit(context.input(1), context.optional_data<float>(2), *seed++,
                                     context.scratch<char>(params.key));
        bucket = bucket << 1 | bit;
        if (params.is_dense) *output++ = bit;
      }
      if (!params.is_dense) *output++ = bucket;
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kLshProjection, LshProjection);

}  // namespace lissom::ops
