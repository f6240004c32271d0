// The options of builtin ops, as TfLiteNode::builtin_data points to them.
#ifndef TENSORFLOW_LITE_CORE_C_BUILTIN_OP_DATA_H_
#define TENSORFLOW_LITE_CORE_C_BUILTIN_OP_DATA_H_

#include "tensorflow/lite/core/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TFLITE_RESHAPE_PARAMS_MAX_DIMENSION_COUNT 8

typedef enum { kTfLitePaddingUnknown, kTfLitePaddingSame, kTfLitePaddingValid } TfLitePadding;

typedef enum {
  kTfLiteMirrorPaddingUnknown,
  kTfLiteMirrorPaddingReflect,
  kTfLiteMirrorPaddingSymmetric
} TfLiteMirrorPaddingMode;

typedef enum {
  kTfLiteActNone,
  kTfLiteActRelu,
  kTfLiteActReluN1To1,
  kTfLiteActRelu6,
  kTfLiteActTanh,
  kTfLiteActSignBit,
  kTfLiteActSigmoid
} TfLiteFusedActivation;

typedef enum {
  kTfLiteFullyConnectedWeightsFormatDefault,
  kTfLiteFullyConnectedWeightsFormatShuffled4x16Int8
} TfLiteFullyConnectedWeightsFormat;

typedef enum {
  kTfLiteLshProjectionUnknown,
  kTfLiteLshProjectionSparse,
  kTfLiteLshProjectionDense
} TfLiteLSHProjectionType;

typedef enum { kTfLiteLSTMFullKernel, kTfLiteLSTMBasicKernel } TfLiteLSTMKernelType;

typedef enum {
  kTfLiteCombinerTypeSum,
  kTfLiteCombinerTypeMean,
  kTfLiteCombinerTypeSqrtn
} TfLiteCombinerType;

enum TfLiteReduceWindowFunction {
  TfLiteReduceWindowFunctionUnsupported,
  TfLiteReduceWindowFunctionAdd,
  TfLiteReduceWindowFunctionMul,
  TfLiteReduceWindowFunctionMin,
  TfLiteReduceWindowFunctionMax,
  TfLiteReduceWindowFunctionAll,
  TfLiteReduceWindowFunctionAny
};

typedef struct {
  int width, height, width_offset, height_offset;
} TfLitePaddingValues;

// Network layers.

typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height;
  TfLiteFusedActivation activation;
  int dilation_width_factor, dilation_height_factor;
  TfLiteType quantized_bias_type;
} TfLiteConvParams;
typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height, stride_depth;
  int dilation_width_factor, dilation_height_factor, dilation_depth_factor;
  TfLiteFusedActivation activation;
} TfLiteConv3DParams;
typedef TfLiteConv3DParams TfLiteConv3DTransposeParams;
typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height;
  int depth_multiplier;
  TfLiteFusedActivation activation;
  int dilation_width_factor, dilation_height_factor;
} TfLiteDepthwiseConvParams;
typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height;
  TfLiteFusedActivation activation;
  TfLiteType quantized_bias_type;
} TfLiteTransposeConvParams;
typedef struct {
  TfLitePadding padding;
  int stride_width, stride_height;
  int filter_width, filter_height;
  TfLiteFusedActivation activation;
  struct {
    TfLitePaddingValues padding;
  } computed;  // Zero; for a kernel's own use.
} TfLitePoolParams;
typedef struct {
  TfLiteFusedActivation activation;
  TfLiteFullyConnectedWeightsFormat weights_format;
  bool keep_num_dims;
  bool asymmetric_quantize_inputs;
  TfLiteType quantized_bias_type;
} TfLiteFullyConnectedParams;
typedef struct {
  bool adj_x, adj_y;
  bool asymmetric_quantize_inputs;
} TfLiteBatchMatMulParams;
typedef struct {
  float beta;
} TfLiteSoftmaxParams;
typedef struct {
  TfLiteFusedActivation activation;
} TfLiteL2NormParams;
typedef struct {
  int radius;
  float bias, alpha, beta;
} TfLiteLocalResponseNormParams;
typedef struct {
  bool align_corners, half_pixel_centers;
} TfLiteResizeBilinearParams;
typedef struct {
  bool align_corners, half_pixel_centers;
} TfLiteResizeNearestNeighborParams;
typedef struct {
  TfLiteLSHProjectionType type;
} TfLiteLSHProjectionParams;
typedef struct {
  TfLiteCombinerType combiner;
} TfLiteEmbeddingLookupSparseParams;

// Recurrent cells.

typedef struct {
  int rank;
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
} TfLiteSVDFParams;
typedef struct {
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
} TfLiteRNNParams;
typedef struct {
  bool time_major;
  TfLiteFusedActivation activation;
  bool asymmetric_quantize_inputs;
} TfLiteSequenceRNNParams;
typedef struct {
  bool time_major;
  TfLiteFusedActivation activation;
  bool merge_outputs;
  bool asymmetric_quantize_inputs;
} TfLiteBidirectionalSequenceRNNParams;
typedef struct {
  TfLiteFusedActivation activation;
  float cell_clip, proj_clip;
  TfLiteLSTMKernelType kernel_type;
  bool asymmetric_quantize_inputs;
} TfLiteLSTMParams;
typedef struct {
  TfLiteFusedActivation activation;
  float cell_clip, proj_clip;
  bool time_major;
  bool asymmetric_quantize_inputs;
  bool diagonal_recurrent_tensors;
} TfLiteUnidirectionalSequenceLSTMParams;
typedef struct {
  TfLiteFusedActivation activation;
  float cell_clip, proj_clip;
  bool merge_outputs, time_major;
  bool asymmetric_quantize_inputs;
} TfLiteBidirectionalSequenceLSTMParams;

// Arithmetic.

typedef struct {
  TfLiteFusedActivation activation;
  bool pot_scale_int16;
} TfLiteAddParams;
typedef struct {
  TfLiteFusedActivation activation;
  bool pot_scale_int16;
} TfLiteSubParams;
typedef struct {
  TfLiteFusedActivation activation;
} TfLiteMulParams;
typedef struct {
  TfLiteFusedActivation activation;
} TfLiteDivParams;
typedef struct {
  float alpha;
} TfLiteLeakyReluParams;
typedef struct {
  bool approximate;
} TfLiteGeluParams;
typedef struct {
  TfLiteType in_data_type, out_data_type;
} TfLiteCastParams;
typedef struct {
  float min, max;
  int num_bits;
  bool narrow_range;
} TfLiteFakeQuantParams;
typedef struct {
  bool keep_dims;
} TfLiteReducerParams;
typedef struct {
  enum TfLiteReduceWindowFunction reduce_function;
} TfLiteReduceWindowParams;
typedef struct {
  TfLiteType output_type;
} TfLiteArgMaxParams;
typedef struct {
  TfLiteType output_type;
} TfLiteArgMinParams;
typedef struct {
  bool exclusive, reverse;
} TfLiteCumsumParams;
typedef struct {
  int seed, seed2;
} TfLiteRandomParams;
typedef struct {
  int num_boundaries;
  const float* boundaries;
} TfLiteBucketizeParams;

// Data movement.

typedef struct {
  int axis;
  TfLiteFusedActivation activation;
} TfLiteConcatenationParams;
typedef struct {
  int32_t shape[TFLITE_RESHAPE_PARAMS_MAX_DIMENSION_COUNT];
  int num_dimensions;
} TfLiteReshapeParams;
typedef struct {
  int32_t squeeze_dims[8];
  int num_squeeze_dims;
} TfLiteSqueezeParams;
typedef struct {
  int begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
  bool offset;
} TfLiteStridedSliceParams;
typedef struct {
  TfLiteMirrorPaddingMode mode;
} TfLiteMirrorPaddingParams;
typedef struct {
  int block_size;
} TfLiteSpaceToDepthParams;
typedef struct {
  int block_size;
} TfLiteDepthToSpaceParams;
typedef struct {
  int axis, batch_dims;
} TfLiteGatherParams;
typedef struct {
  int num_splits;
} TfLiteSplitParams;
typedef struct {
  int num_splits;
} TfLiteSplitVParams;
typedef struct {
  int values_count, axis;
} TfLitePackParams;
typedef struct {
  int num, axis;
} TfLiteUnpackParams;
typedef struct {
  int axis;
} TfLiteOneHotParams;
typedef struct {
  TfLiteType out_type;
} TfLiteShapeParams;
typedef struct {
  bool validate_indices;
} TfLiteSparseToDenseParams;
typedef struct {
  TfLiteType index_out_type;
} TfLiteUniqueParams;
typedef struct {
  int seq_dim, batch_dim;
} TfLiteReverseSequenceParams;
typedef struct {
  int ngram_size, max_skip_size;
  bool include_all_ngrams;
} TfLiteSkipGramParams;

// Control flow and state.

typedef struct {
  int then_subgraph_index, else_subgraph_index;
} TfLiteIfParams;
typedef struct {
  int cond_subgraph_index, body_subgraph_index;
} TfLiteWhileParams;
typedef struct {
  int init_subgraph_index;
} TfLiteCallOnceParams;
typedef struct {
  int table_id;
  TfLiteType key_dtype, value_dtype;
} TfLiteHashtableParams;
typedef struct {
  const char* container;
  const char* shared_name;
} TfLiteVarHandleParams;

#ifdef __cplusplus
}
#endif

#endif
