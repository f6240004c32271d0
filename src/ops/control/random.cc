// RANDOM_UNIFORM, RANDOM_STANDARD_NORMAL and MULTINOMIAL. Seeded nodes give LiteRT's sequences.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <memory>
#include <numbers>

#include "ops/common/define.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// The Philox 4x32-10 generator of Salmon and others: block n is a keyed scramble of n.
struct Philox {
  using Block = std::array<uint32_t, 4>;

  uint64_t key;
  uint64_t stream;
  uint64_t position;

  Block Next() {
    constexpr int kRounds = 10;
    const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
    const auto high = [](uint64_t value) { return static_cast<uint32_t>(value >> 32); };
    Block block = {low(position), high(position), low(stream), high(stream)};
    ++position;
    for (uint32_t round = 0; round < kRounds; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block[2];
      block = {high(second) ^ block[1] ^ (low(key) + round * 0x9E3779B9U), low(second),
               high(first) ^ block[3] ^ (high(key) + round * 0xBB67AE85U), low(first)};
    }
    return block;
  }
};

// These take the low bits as a fraction in [0, 1).
float UnitFloat(uint32_t bits) { return static_cast<float>(bits & 0x7FFFFF) * 0x1p-23F; }
double UnitDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xFFFFF} << 32 | low) * 0x1p-52;
}

// Firmware has no clock to ask, so there an unseeded node repeats after each reset.
uint64_t ChangingSeed() {
#ifdef LISSOM_FIRMWARE
  return 0;
#else
  return static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

// Each node keeps its own generator from one inference, and one resize, to the next.
struct RandomOp {
  static constexpr uint8_t kFlags = kStateful;

  static Status CreateGenerator(PrepareContext& context) {
    void*& state = context.services().node_state();
    if (state != nullptr) return OkStatus();
    state = context.services().allocator().Allocate(sizeof(Philox), alignof(Philox));
    if (state == nullptr) return OutOfMemory(sizeof(Philox));
    const auto& options = OptionsOf<schema::RandomOptions>(context.def());
    // LiteRT keeps only the low 32 bits of each seed.
    const auto narrow = [](int64_t seed) {
      return static_cast<uint64_t>(static_cast<int32_t>(seed));
    };
    Philox generator = {narrow(options.seed()), narrow(options.seed2()), 0};
    if (generator.key == 0 && generator.stream == 0) {
      generator = {ChangingSeed(), reinterpret_cast<uintptr_t>(state), 0};
    }
    std::construct_at(static_cast<Philox*>(state), generator);
    return OkStatus();
  }

  static Philox& GeneratorOf(RunContext& context) {
    return *static_cast<Philox*>(context.services().node_state());
  }

  static void Release(OpServices& services) {
    if (services.node_state() != nullptr) {
      services.allocator().Free(services.node_state(), sizeof(Philox));
    }
  }
};

using Samples = std::array<float, 4>;

Samples Uniform(const Philox::Block& block) {
  return {UnitFloat(block[0]), UnitFloat(block[1]), UnitFloat(block[2]), UnitFloat(block[3])};
}

// The Box-Muller transform.
Samples StandardNormal(const Philox::Block& block) {
  constexpr float kSmallest = 1e-7F;
  Samples samples = Uniform(block);
  for (size_t i = 0; i < samples.size(); i += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(samples[i], kSmallest)));
    const auto angle = static_cast<float>(2 * std::numbers::pi * samples[i + 1]);
    samples[i] = radius * std::sin(angle);
    samples[i + 1] = radius * std::cos(angle);
  }
  return samples;
}

// The input is the shape.
template <Samples (*kDistribution)(const Philox::Block&)>
struct RandomFloats : RandomOp {
  static constexpr TypeSet kTypes = TypeSet::Of<int32_t, int64_t>();
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_TRY(CreateGenerator(context));
    LISSOM_ASSIGN(const Shape shape, RequireShape(context, 0));
    return context.SetOutput(0, DataType::kFloat32, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    Philox& generator = GeneratorOf(context);
    for (std::span<float> rest = context.output(0).values<float>(); !rest.empty();) {
      const Samples samples = kDistribution(generator.Next());
      const size_t count = std::min(samples.size(), rest.size());
      std::copy_n(samples.begin(), count, rest.begin());
      rest = rest.subspan(count);
    }
    return OkStatus();
  }
};

// Inputs: logits [batches, classes], the number of classes to draw for each batch.
struct Multinomial : RandomOp {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    int32_t totals;
    LISSOM_FIELDS(totals)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 2));
    const Shape& logits = context.input(0).shape;
    LISSOM_ENSURE(logits[1] > 0, "logits {} have no classes", logits);
    LISSOM_TRY(CreateGenerator(context));
    LISSOM_ASSIGN(const IndexValues draws, RequireIndices(context, 1, 1));
    LISSOM_ASSIGN(params.totals, context.ReserveScratch<double>(logits[1]));
    return SetIndexOutput(context, 0, {logits[0], draws[0]});
  }

  // A class whose logit is not finite gets no weight.
  static void SumWeights(std::span<const float> logits, double* totals) {
    float largest = std::numeric_limits<float>::lowest();
    for (const float logit : logits) {
      if (std::isfinite(logit)) largest = std::max(largest, logit);
    }
    double total = 0;
    for (const float logit : logits) {
      if (std::isfinite(logit)) total += std::exp(double{logit} - largest);
      *totals++ = total;
    }
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto classes = static_cast<size_t>(context.input(0).shape[1]);
    Tensor& output = context.output(0);
    const int32_t batches = output.shape[0];
    const int32_t draws = output.shape[1];
    // TensorFlow sets aside far more blocks than it uses, and the next run starts after them.
    constexpr uint64_t kBlocksPerDraw = 512;
    Philox generator = GeneratorOf(context);
    GeneratorOf(context).position +=
        static_cast<uint64_t>(batches * RoundUp<int64_t>(draws, 4)) * kBlocksPerDraw;

    auto* totals = context.scratch<double>(params.totals);
    Philox::Block block = {};
    for (int32_t index = 0; index < batches * draws; ++index) {
      if (index % draws == 0) {
        SumWeights(context.input(0).values<float>().subspan(index / draws * classes, classes),
                   totals);
      }
      const size_t half = index % 2 == 0 ? 0 : 2;
      if (half == 0) block = generator.Next();
      const double target = UnitDouble(block[half], block[half + 1]) * totals[classes - 1];
      SetIndex(output, index, std::upper_bound(totals, totals + classes, target) - totals);
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kRandomUniform, RandomFloats<Uniform>);
LISSOM_BUILTIN_OP(kRandomStandardNormal, RandomFloats<StandardNormal>);
LISSOM_BUILTIN_OP(kMultinomial, Multinomial);

}  // namespace lissom::ops
