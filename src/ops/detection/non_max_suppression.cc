// NON_MAX_SUPPRESSION_V4 and V5. Inputs: boxes [N, 4], scores [N], the most boxes to select, the
// overlap threshold, the score threshold and, in V5, the sigma of Gaussian soft suppression.
// Outputs: indices and, in V5, scores, both padded with zeros; then how many were selected.

#include <cmath>

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/detection/box.h"
#include "ops/math/ranking.h"

namespace lissom::ops {
namespace {

enum Input { kBoxes, kScores, kLimit, kOverlapThreshold, kScoreThreshold, kSigma };

struct Candidate {
  float score;
  int32_t compared;  // How many of the selected boxes its score already accounts for.
};

struct Scratch {
  int32_t ranking;
  int32_t candidates;
  LISSOM_FIELDS(ranking, candidates)
};

Status PrepareSuppression(PrepareContext& context, bool is_soft, Scratch& scratch) {
  const int inputs = is_soft ? 6 : 5;
  LISSOM_TRY(context.CheckArity(inputs, inputs, is_soft ? 3 : 2));
  LISSOM_TRY(context.CheckInput(kScores, DataType::kFloat32, 1));
  const int32_t count = context.input(kScores).elements();
  LISSOM_ENSURE(context.input(kBoxes).shape == Shape({count, 4}), "boxes {} do not fit {} scores",
                context.input(kBoxes).shape, count);
  for (int input = kOverlapThreshold; input < inputs; ++input) {
    LISSOM_TRY(CheckScalar(context, input, DataType::kFloat32));
  }
  LISSOM_ASSIGN(const IndexValues limit, RequireIndices(context, kLimit, 1));
  LISSOM_ASSIGN(scratch.ranking, context.ReserveScratch<Ranking::Entry>(count));
  LISSOM_ASSIGN(scratch.candidates, context.ReserveScratch<Candidate>(count));
  LISSOM_TRY(context.SetOutput(0, DataType::kInt32, {limit[0]}));
  if (is_soft) LISSOM_TRY(context.SetOutput(1, DataType::kFloat32, {limit[0]}));
  return context.SetOutput(context.output_count() - 1, DataType::kInt32, {});
}

template <bool kIsSoft>
struct NonMaxSuppression {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = Scratch;

  static Status Prepare(PrepareContext& context, Params& scratch) {
    return PrepareSuppression(context, kIsSoft, scratch);
  }

  static Status Run(const Params& scratch, RunContext& context) {
    const auto scalar = [&](int input) { return *context.input(input).as<float>(); };
    const auto box = [&](int32_t index) {
      return Box::FromCorners(context.input(kBoxes).as<float>() + 4 * index);
    };
    const float max_overlap = scalar(kOverlapThreshold);
    const float min_score = scalar(kScoreThreshold);
    const float sigma = kIsSoft ? scalar(kSigma) : 0;
    LISSOM_ENSURE(sigma >= 0, "sigma is {}, but must not be negative", sigma);

    Ranking ranking(context.scratch<Ranking::Entry>(scratch.ranking));
    auto* candidates = context.scratch<Candidate>(scratch.candidates);
    for (int32_t index = 0; index < context.input(kScores).elements(); ++index) {
      const float score = context.input(kScores).as<float>()[index];
      candidates[index] = {score, 0};
      if (score > min_score) ranking.Push(RankKey(score), index);
    }

    const std::span<int32_t> selected = context.output(0).values<int32_t>();
    int32_t count = 0;
    while (count < std::ssize(selected) && !ranking.empty()) {
      LISSOM_TRY(context.services().CheckCancelled());
      const int32_t index = ranking.Pop();
      auto& [score, compared] = candidates[index];
      const float ranked_score = score;
      bool survives = true;
      for (int32_t other = count - 1; other >= compared && survives; --other) {
        const float overlap = Overlap(box(index), box(selected[other]));
        if (sigma > 0) score *= std::exp(-0.5F / sigma * overlap * overlap);
        survives = !(overlap >= max_overlap) && score > min_score;
      }
      compared = count;
      if (!survives) continue;
      // A box whose score fell has to compete again.
      if (score == ranked_score) {
        selected[count++] = index;
      } else {
        ranking.Push(RankKey(score), index);
      }
    }

    std::ranges::fill(selected.subspan(count), 0);
    for (int32_t i = 0; kIsSoft && i < std::ssize(selected); ++i) {
      context.output(1).as<float>()[i] = i < count ? candidates[selected[i]].score : 0;
    }
    *context.output(context.output_count() - 1).as<int32_t>() = count;
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kNonMaxSuppressionV4, NonMaxSuppression<false>);
LISSOM_BUILTIN_OP(kNonMaxSuppressionV5, NonMaxSuppression<true>);

}  // namespace lissom::ops
