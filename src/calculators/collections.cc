#include "lissom/calculators/collections.h"

#include <cstdint>
#include <string>

#include "calculators/support.h"
#include "mediapipe/calculators/core_options.pb.h"

namespace lissom::calculators {
namespace internal {

absl::Status BeginLoopBase::DeclareControlPorts(CalculatorContract* cc) {
  // A time with no collection is an empty batch, so that the end of the loop can pass it on.
  cc->SetProcessTimestampBounds(true);
  cc->Inputs().Tag("TICK").SetAny().Optional();
  cc->Outputs().Tag("BATCH_END").Set<Timestamp>();
  DeclareForwarded(cc, "CLONE");
  return absl::OkStatus();
}

void BeginLoopBase::SendItem(CalculatorContext* cc, Packet item) {
  cc->Outputs().Tag("ITEM").AddPacket(std::move(item).At(next_));
  for (int i = 0; i < cc->Inputs().NumEntries("CLONE"); ++i) {
    cc->Outputs().Get("CLONE", i).AddPacket(cc->Inputs().Get("CLONE", i).Value().At(next_));
  }
  ++next_;
}

void BeginLoopBase::EndBatch(CalculatorContext* cc) {
  if (next_ == batch_start_) ++next_;
  cc->Outputs()
      .Tag("BATCH_END")
      .AddPacket(MakePacket<Timestamp>(cc->InputTimestamp()).At(next_ - TimestampDiff(1)));
  for (OutputStream& output : cc->Outputs()) output.SetNextTimestampBound(next_);
  batch_start_ = next_;
}

absl::StatusOr<bool> SplitBase::CheckOptions(CalculatorContract* cc, bool moves_elements) {
  MP_RETURN_IF_ERROR(DeclareSynchronous<SplitVectorCalculatorOptions>(cc));
  const auto& options = cc->Options<SplitVectorCalculatorOptions>();
  LISSOM_REQUIRE(options.ranges_size() > 0, "`ranges` is not set");
  LISSOM_REQUIRE(!options.element_only() || !options.combine_outputs(),
                 "`element_only` and `combine_outputs` cannot both be set");
  const int outputs = options.combine_outputs() ? 1 : options.ranges_size();
  LISSOM_REQUIRE(cc->Outputs().NumEntries() == outputs, "`ranges` gives {} outputs, not {}",
                 outputs, cc->Outputs().NumEntries());
  std::vector<std::pair<int, int>> ranges;
  for (const Range& range : options.ranges()) {
    LISSOM_REQUIRE(range.begin() >= 0 && range.begin() < range.end(),
                   "the range from {} to {} is empty or negative", range.begin(), range.end());
    LISSOM_REQUIRE(!options.element_only() || range.end() - range.begin() == 1,
                   "`element_only` needs ranges of one element, not {} to {}", range.begin(),
                   range.end());
    ranges.emplace_back(range.begin(), range.end());
  }
  std::ranges::sort(ranges);
  for (size_t i = 1; moves_elements && i < ranges.size(); ++i) {
    LISSOM_REQUIRE(ranges[i].first >= ranges[i - 1].second,
                   "element {} is in two ranges, but cannot be copied", ranges[i].first);
  }
  return options.element_only();
}

absl::Status SplitBase::Open(CalculatorContext* cc) {
  const auto& options = cc->Options<SplitVectorCalculatorOptions>();
  element_only_ = options.element_only();
  combine_ = options.combine_outputs();
  for (const Range& range : options.ranges()) {
    slices_.push_back({static_cast<size_t>(range.begin()), static_cast<size_t>(range.end())});
    needed_size_ = std::max(needed_size_, slices_.back().end);
  }
  return absl::OkStatus();
}

absl::Status SplitBase::CheckSize(size_t size) const {
  LISSOM_REQUIRE(size >= needed_size_, "the input has {} elements, but `ranges` needs {}", size,
                 needed_size_);
  return absl::OkStatus();
}

absl::Status ConcatenateBase::CheckOptions(CalculatorContract* cc) {
  LISSOM_REQUIRE(cc->Inputs().NumEntries() > 0, "there are no inputs to join");
  return DeclareSynchronous<ConcatenateVectorCalculatorOptions>(cc);
}

absl::Status ConcatenateBase::Open(CalculatorContext* cc) {
  needs_all_ = cc->Options<ConcatenateVectorCalculatorOptions>().only_emit_if_all_present();
  return absl::OkStatus();
}

bool ConcatenateBase::SkipsInputs(CalculatorContext* cc) const {
  if (!needs_all_ || !AnyInputEmpty(cc)) return false;
  for (InputStream& input : cc->Inputs()) input.CountDropped(input.IsEmpty() ? 0 : 1);
  return true;
}

absl::Status DeclareSizeLimit(CalculatorContract* cc) {
  Accept<int>(cc->InputSidePackets(), "");
  MP_RETURN_IF_ERROR(DeclareSynchronous<ClipVectorSizeCalculatorOptions>(cc));
  return DeclareSynchronous<CollectionHasMinSizeCalculatorOptions>(cc);
}

absl::StatusOr<size_t> ReadMaxSize(CalculatorContext* cc) {
  int size = cc->Options<ClipVectorSizeCalculatorOptions>().max_vec_size();
  Update(size, cc->InputSidePackets(), "");
  LISSOM_REQUIRE(size >= 1, "`max_vec_size` must be at least 1, not {}", size);
  return size;
}

absl::StatusOr<size_t> ReadMinSize(CalculatorContext* cc) {
  int size = cc->Options<CollectionHasMinSizeCalculatorOptions>().min_size();
  Update(size, cc->InputSidePackets(), "");
  LISSOM_REQUIRE(size >= 0, "`min_size` must be at least 0, not {}", size);
  return size;
}

}  // namespace internal

#define REGISTER_AS(name, ...) \
  using name = __VA_ARGS__;    \
  REGISTER_CALCULATOR(name)

using Faces = std::vector<NormalizedLandmarkList>;
using NormalizedRects = std::vector<NormalizedRect>;

REGISTER_AS(BeginLoopDetectionCalculator, BeginLoopCalculator<Detections>);
REGISTER_AS(BeginLoopFloatCalculator, BeginLoopCalculator<std::vector<float>>);
REGISTER_AS(BeginLoopIntCalculator, BeginLoopCalculator<std::vector<int>>);
REGISTER_AS(BeginLoopNormalizedLandmarkListVectorCalculator, BeginLoopCalculator<Faces>);
REGISTER_AS(BeginLoopNormalizedRectCalculator, BeginLoopCalculator<NormalizedRects>);
REGISTER_AS(BeginLoopTensorCalculator, BeginLoopCalculator<Tensors>);

REGISTER_AS(EndLoopBooleanCalculator, EndLoopCalculator<std::vector<bool>>);
REGISTER_AS(EndLoopDetectionCalculator, EndLoopCalculator<Detections>);
REGISTER_AS(EndLoopFloatCalculator, EndLoopCalculator<std::vector<float>>);
REGISTER_AS(EndLoopLandmarkListVectorCalculator, EndLoopCalculator<std::vector<LandmarkList>>);
REGISTER_AS(EndLoopNormalizedLandmarkListVectorCalculator, EndLoopCalculator<Faces>);
REGISTER_AS(EndLoopNormalizedRectCalculator, EndLoopCalculator<NormalizedRects>);
REGISTER_AS(EndLoopTensorCalculator, EndLoopCalculator<Tensors>);

REGISTER_AS(SplitDetectionVectorCalculator, SplitListCalculator<Detections>);
REGISTER_AS(SplitFloatVectorCalculator, SplitVectorCalculator<float>);
REGISTER_AS(SplitNormalizedLandmarkListCalculator, SplitListCalculator<NormalizedLandmarkList>);
REGISTER_AS(SplitNormalizedLandmarkListVectorCalculator, SplitListCalculator<Faces>);
REGISTER_AS(SplitNormalizedRectVectorCalculator, SplitListCalculator<NormalizedRects>);
REGISTER_AS(SplitTensorVectorCalculator, SplitListCalculator<Tensors>);
REGISTER_AS(SplitTfLiteTensorVectorCalculator, SplitListCalculator<Tensors>);

REGISTER_AS(ConcatenateDetectionVectorCalculator, ConcatenateListCalculator<Detections>);
REGISTER_AS(ConcatenateFloatVectorCalculator, ConcatenateVectorCalculator<float>);
REGISTER_AS(ConcatenateNormalizedLandmarkListCalculator,
            ConcatenateListCalculator<NormalizedLandmarkList>);
REGISTER_AS(ConcatenateTensorVectorCalculator, ConcatenateListCalculator<Tensors>);
REGISTER_AS(ConcatenateTfLiteTensorVectorCalculator, ConcatenateListCalculator<Tensors>);

REGISTER_AS(ClipDetectionVectorSizeCalculator, ClipVectorSizeCalculator<Detection>);
REGISTER_AS(ClipNormalizedRectVectorSizeCalculator, ClipVectorSizeCalculator<NormalizedRect>);

REGISTER_AS(NormalizedLandmarkListVectorHasMinSizeCalculator,
            CollectionHasMinSizeCalculator<Faces>);
REGISTER_AS(NormalizedRectVectorHasMinSizeCalculator,
            CollectionHasMinSizeCalculator<NormalizedRects>);

}  // namespace lissom::calculators
