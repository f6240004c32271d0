#include "capi/builtin_data.h"

#include <algorithm>

#include "lissom/format/options.h"
#include "tensorflow/lite/core/c/builtin_op_data.h"

namespace lissom::capi {
namespace {

// The C enumerator that is `kOffset` above the file's. An unknown value reads as 0.
template <auto kLast, int kOffset = 0, typename Stored>
decltype(kLast) Renumber(Stored stored) {
  const int value = static_cast<int>(stored);
  return static_cast<decltype(kLast)>(InRange(value, kLast - kOffset + 1) ? value + kOffset : 0);
}

template <typename Options>
TfLiteFusedActivation Activation(const Options& options) {
  return Renumber<kTfLiteActSignBit>(options.fused_activation_function());
}

template <typename Options>
TfLitePadding Padding(const Options& options) {
  return Renumber<kTfLitePaddingValid, 1>(options.padding());
}

TfLiteType Type(schema::ElementType type) { return ToTfLiteType(static_cast<DataType>(type)); }

template <typename Params>
Malloced<void> Store(const Params& params) {
  return Malloced<void>(new (AllocateZeroed(sizeof(Params))) Params(params));
}

// For the structs that hold up to eight values and then their count.
Malloced<void> StoreList(const flatbuffers::Vector<int32_t>* list) {
  static_assert(sizeof(TfLiteReshapeParams) == sizeof(TfLiteSqueezeParams));
  TfLiteReshapeParams params = {};
  params.num_dimensions = std::min(SizeOf(list), TFLITE_RESHAPE_PARAMS_MAX_DIMENSION_COUNT);
  std::copy_n(AsSpan(list).begin(), params.num_dimensions, params.shape);
  return Store(params);
}

}  // namespace

// Returns a Params whose fields are given in terms of `o`, the op's options table.
#define LISSOM_CONVERT(Options, Params, ...) \
  return [](const schema::Options& o) {      \
    return Store(Params{__VA_ARGS__});       \
  }(OptionsOf<schema::Options>(op))

Malloced<void> MakeBuiltinData(const OperatorDef& op) {
  using enum BuiltinOp;
  switch (op.id().code) {
    case kConv2d:
      LISSOM_CONVERT(Conv2DOptions, TfLiteConvParams, Padding(o), o.stride_w(), o.stride_h(),
                     Activation(o), o.dilation_w_factor(), o.dilation_h_factor(),
                     Type(o.quantized_bias_type()));
    case kConv3d:
    case kConv3dTranspose:
      LISSOM_CONVERT(Conv3DOptions, TfLiteConv3DParams, Padding(o), o.stride_w(), o.stride_h(),
                     o.stride_d(), o.dilation_w_factor(), o.dilation_h_factor(),
                     o.dilation_d_factor(), Activation(o));
    case kDepthwiseConv2d:
      LISSOM_CONVERT(DepthwiseConv2DOptions, TfLiteDepthwiseConvParams, Padding(o), o.stride_w(),
                     o.stride_h(), o.depth_multiplier(), Activation(o), o.dilation_w_factor(),
                     o.dilation_h_factor());
    case kTransposeConv:
      LISSOM_CONVERT(TransposeConvOptions, TfLiteTransposeConvParams, Padding(o), o.stride_w(),
                     o.stride_h(), Activation(o), Type(o.quantized_bias_type()));
    case kAveragePool2d:
    case kMaxPool2d:
    case kL2Pool2d:
      LISSOM_CONVERT(Pool2DOptions, TfLitePoolParams, Padding(o), o.stride_w(), o.stride_h(),
                     o.filter_width(), o.filter_height(), Activation(o));
    case kFullyConnected:
      LISSOM_CONVERT(
          FullyConnectedOptions, TfLiteFullyConnectedParams, Activation(o),
          Renumber<kTfLiteFullyConnectedWeightsFormatShuffled4x16Int8>(o.weights_format()),
          o.keep_num_dims(), o.asymmetric_quantize_inputs(), Type(o.quantized_bias_type()));
    case kBatchMatmul:
      LISSOM_CONVERT(BatchMatMulOptions, TfLiteBatchMatMulParams, o.adj_x(), o.adj_y(),
                     o.asymmetric_quantize_inputs());
    case kSoftmax:
      LISSOM_CONVERT(SoftmaxOptions, TfLiteSoftmaxParams, o.beta());
    case kL2Normalization:
      LISSOM_CONVERT(L2NormOptions, TfLiteL2NormParams, Activation(o));
    case kLocalResponseNormalization:
      LISSOM_CONVERT(LocalResponseNormalizationOptions, TfLiteLocalResponseNormParams, o.radius(),
                     o.bias(), o.alpha(), o.beta());
    case kResizeBilinear:
      LISSOM_CONVERT(ResizeBilinearOptions, TfLiteResizeBilinearParams, o.align_corners(),
                     o.half_pixel_centers());
    case kResizeNearestNeighbor:
      LISSOM_CONVERT(ResizeNearestNeighborOptions, TfLiteResizeNearestNeighborParams,
                     o.align_corners(), o.half_pixel_centers());
    case kLshProjection:
      LISSOM_CONVERT(LSHProjectionOptions, TfLiteLSHProjectionParams,
                     Renumber<kTfLiteLshProjectionDense>(o.type()));
    case kEmbeddingLookupSparse:
      LISSOM_CONVERT(EmbeddingLookupSparseOptions, TfLiteEmbeddingLookupSparseParams,
                     Renumber<kTfLiteCombinerTypeSqrtn>(o.combiner()));
    case kSvdf:
      LISSOM_CONVERT(SVDFOptions, TfLiteSVDFParams, o.rank(), Activation(o),
                     o.asymmetric_quantize_inputs());
    case kRnn:
      LISSOM_CONVERT(RNNOptions, TfLiteRNNParams, Activation(o), o.asymmetric_quantize_inputs());
    case kUnidirectionalSequenceRnn:
      LISSOM_CONVERT(SequenceRNNOptions, TfLiteSequenceRNNParams, o.time_major(), Activation(o),
                     o.asymmetric_quantize_inputs());
    case kBidirectionalSequenceRnn:
      LISSOM_CONVERT(BidirectionalSequenceRNNOptions, TfLiteBidirectionalSequenceRNNParams,
                     o.time_major(), Activation(o), o.merge_outputs(),
                     o.asymmetric_quantize_inputs());
    case kLstm:
      LISSOM_CONVERT(LSTMOptions, TfLiteLSTMParams, Activation(o), o.cell_clip(), o.proj_clip(),
                     Renumber<kTfLiteLSTMBasicKernel>(o.kernel_type()),
                     o.asymmetric_quantize_inputs());
    case kUnidirectionalSequenceLstm:
      LISSOM_CONVERT(UnidirectionalSequenceLSTMOptions, TfLiteUnidirectionalSequenceLSTMParams,
                     Activation(o), o.cell_clip(), o.proj_clip(), o.time_major(),
                     o.asymmetric_quantize_inputs(), o.diagonal_recurrent_tensors());
    case kBidirectionalSequenceLstm:
      LISSOM_CONVERT(BidirectionalSequenceLSTMOptions, TfLiteBidirectionalSequenceLSTMParams,
                     Activation(o), o.cell_clip(), o.proj_clip(), o.merge_outputs(), o.time_major(),
                     o.asymmetric_quantize_inputs());
    case kAdd:
      LISSOM_CONVERT(AddOptions, TfLiteAddParams, Activation(o), o.pot_scale_int16());
    case kSub:
      LISSOM_CONVERT(SubOptions, TfLiteSubParams, Activation(o), o.pot_scale_int16());
    case kMul:
      LISSOM_CONVERT(MulOptions, TfLiteMulParams, Activation(o));
    case kDiv:
      LISSOM_CONVERT(DivOptions, TfLiteDivParams, Activation(o));
    case kLeakyRelu:
      LISSOM_CONVERT(LeakyReluOptions, TfLiteLeakyReluParams, o.alpha());
    case kGelu:
      LISSOM_CONVERT(GeluOptions, TfLiteGeluParams, o.approximate());
    case kCast:
      LISSOM_CONVERT(CastOptions, TfLiteCastParams, Type(o.in_data_type()),
                     Type(o.out_data_type()));
    case kFakeQuant:
      LISSOM_CONVERT(FakeQuantOptions, TfLiteFakeQuantParams, o.min(), o.max(), o.num_bits(),
                     o.narrow_range());
    case kMean:
    case kSum:
    case kReduceAll:
    case kReduceAny:
    case kReduceMax:
    case kReduceMin:
    case kReduceProd:
      LISSOM_CONVERT(ReducerOptions, TfLiteReducerParams, o.keep_dims());
    case kReduceWindow:
      LISSOM_CONVERT(ReduceWindowOptions, TfLiteReduceWindowParams,
                     Renumber<TfLiteReduceWindowFunctionAny>(o.reduce_function()));
    case kArgMax:
      LISSOM_CONVERT(ArgMaxOptions, TfLiteArgMaxParams, Type(o.output_type()));
    case kArgMin:
      LISSOM_CONVERT(ArgMinOptions, TfLiteArgMinParams, Type(o.output_type()));
    case kCumsum:
      LISSOM_CONVERT(CumsumOptions, TfLiteCumsumParams, o.exclusive(), o.reverse());
    case kMultinomial:
    case kRandomStandardNormal:
    case kRandomUniform:
      LISSOM_CONVERT(RandomOptions, TfLiteRandomParams, static_cast<int>(o.seed()),
                     static_cast<int>(o.seed2()));
    case kBucketize:
      LISSOM_CONVERT(BucketizeOptions, TfLiteBucketizeParams, SizeOf(o.boundaries()),
                     AsSpan(o.boundaries()).data());
    case kConcatenation:
      LISSOM_CONVERT(ConcatenationOptions, TfLiteConcatenationParams, o.axis(), Activation(o));
    case kStridedSlice:
      LISSOM_CONVERT(StridedSliceOptions, TfLiteStridedSliceParams, o.begin_mask(), o.end_mask(),
                     o.ellipsis_mask(), o.new_axis_mask(), o.shrink_axis_mask(), o.offset());
    case kMirrorPad:
      LISSOM_CONVERT(MirrorPadOptions, TfLiteMirrorPaddingParams,
                     Renumber<kTfLiteMirrorPaddingSymmetric, 1>(o.mode()));
    case kSpaceToDepth:
      LISSOM_CONVERT(SpaceToDepthOptions, TfLiteSpaceToDepthParams, o.block_size());
    case kDepthToSpace:
      LISSOM_CONVERT(DepthToSpaceOptions, TfLiteDepthToSpaceParams, o.block_size());
    case kGather:
      LISSOM_CONVERT(GatherOptions, TfLiteGatherParams, o.axis(), o.batch_dims());
    case kSplit:
      LISSOM_CONVERT(SplitOptions, TfLiteSplitParams, o.num_splits());
    case kSplitV:
      LISSOM_CONVERT(SplitVOptions, TfLiteSplitVParams, o.num_splits());
    case kPack:
      LISSOM_CONVERT(PackOptions, TfLitePackParams, o.values_count(), o.axis());
    case kUnpack:
      LISSOM_CONVERT(UnpackOptions, TfLiteUnpackParams, o.num(), o.axis());
    case kOneHot:
      LISSOM_CONVERT(OneHotOptions, TfLiteOneHotParams, o.axis());
    case kShape:
      LISSOM_CONVERT(ShapeOptions, TfLiteShapeParams, Type(o.out_type()));
    case kSparseToDense:
      LISSOM_CONVERT(SparseToDenseOptions, TfLiteSparseToDenseParams, o.validate_indices());
    case kUnique:
      LISSOM_CONVERT(UniqueOptions, TfLiteUniqueParams, Type(o.idx_out_type()));
    case kReverseSequence:
      LISSOM_CONVERT(ReverseSequenceOptions, TfLiteReverseSequenceParams, o.seq_dim(),
                     o.batch_dim());
    case kSkipGram:
      LISSOM_CONVERT(SkipGramOptions, TfLiteSkipGramParams, o.ngram_size(), o.max_skip_size(),
                     o.include_all_ngrams());
    case kIf:
      LISSOM_CONVERT(IfOptions, TfLiteIfParams, o.then_subgraph_index(), o.else_subgraph_index());
    case kWhile:
      LISSOM_CONVERT(WhileOptions, TfLiteWhileParams, o.cond_subgraph_index(),
                     o.body_subgraph_index());
    case kCallOnce:
      LISSOM_CONVERT(CallOnceOptions, TfLiteCallOnceParams, o.init_subgraph_index());
    case kHashtable:
      LISSOM_CONVERT(HashtableOptions, TfLiteHashtableParams, o.table_id(), Type(o.key_dtype()),
                     Type(o.value_dtype()));
    case kVarHandle:
      LISSOM_CONVERT(VarHandleOptions, TfLiteVarHandleParams, CString(AsText(o.container())),
                     CString(AsText(o.shared_name())));
    case kReshape:
      return StoreList(OptionsOf<schema::ReshapeOptions>(op).new_shape());
    case kSqueeze:
      return StoreList(OptionsOf<schema::SqueezeOptions>(op).squeeze_dims());
    default:
      return nullptr;
  }
}

}  // namespace lissom::capi
