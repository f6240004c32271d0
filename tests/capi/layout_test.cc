// Struct layouts on 64-bit platforms. The numbers are from LiteRT's own headers (August 2026).

#include <cstddef>

#include "session.h"
#include "tensorflow/lite/delegates/external/external_delegate.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"
#include "tensorflow/lite/delegates/gpu/gl_delegate.h"
#include "tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

namespace lissom::testing {
namespace {

using Sizes = std::vector<size_t>;

TEST(Layout, Tensor) {
  using T = TfLiteTensor;
  const Sizes offsets = {offsetof(T, type),
                         offsetof(T, data),
                         offsetof(T, dims),
                         offsetof(T, params),
                         offsetof(T, allocation_type),
                         offsetof(T, bytes),
                         offsetof(T, allocation),
                         offsetof(T, name),
                         offsetof(T, delegate),
                         offsetof(T, buffer_handle),
                         offsetof(T, data_is_stale),
                         offsetof(T, is_variable),
                         offsetof(T, quantization),
                         offsetof(T, sparsity),
                         offsetof(T, dims_signature),
                         sizeof(T)};
  EXPECT_EQ(offsets, (Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 76, 77, 80, 96, 104, 112}));
}

TEST(Layout, Node) {
  using T = TfLiteNode;
  const Sizes offsets = {offsetof(T, inputs),
                         offsetof(T, outputs),
                         offsetof(T, intermediates),
                         offsetof(T, temporaries),
                         offsetof(T, user_data),
                         offsetof(T, builtin_data),
                         offsetof(T, custom_initial_data),
                         offsetof(T, custom_initial_data_size),
                         offsetof(T, delegate),
                         offsetof(T, might_have_side_effect),
                         sizeof(T)};
  EXPECT_EQ(offsets, (Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80}));
}

TEST(Layout, Registration) {
  using T = TfLiteRegistration;
  const Sizes offsets = {offsetof(T, init),
                         offsetof(T, free),
                         offsetof(T, prepare),
                         offsetof(T, invoke),
                         offsetof(T, profiling_string),
                         offsetof(T, builtin_code),
                         offsetof(T, custom_name),
                         offsetof(T, version),
                         offsetof(T, registration_external),
                         offsetof(T, async_kernel),
                         offsetof(T, inplace_operator),
                         sizeof(T)};
  EXPECT_EQ(offsets, (Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88}));
}

TEST(Layout, Delegate) {
  using T = TfLiteDelegate;
  const Sizes offsets = {offsetof(T, data_),
                         offsetof(T, Prepare),
                         offsetof(T, CopyFromBufferHandle),
                         offsetof(T, CopyToBufferHandle),
                         offsetof(T, FreeBufferHandle),
                         offsetof(T, flags),
                         offsetof(T, opaque_delegate_builder),
                         sizeof(T)};
  EXPECT_EQ(offsets, (Sizes{0, 8, 16, 24, 32, 40, 48, 56}));
}

TEST(Layout, Context) {
  using T = TfLiteContext;
  const Sizes offsets = {offsetof(T, tensors_size),
                         offsetof(T, GetExecutionPlan),
                         offsetof(T, tensors),
                         offsetof(T, impl_),
                         offsetof(T, ResizeTensor),
                         offsetof(T, ReportError),
                         offsetof(T, AddTensors),
                         offsetof(T, GetNodeAndRegistration),
                         offsetof(T, ReplaceNodeSubsetsWithDelegateKernels),
                         offsetof(T, recommended_num_threads),
                         offsetof(T, GetExternalContext),
                         offsetof(T, SetExternalContext),
                         offsetof(T, allow_fp32_relax_to_fp16),
                         offsetof(T, profiler),
                         offsetof(T, AllocatePersistentBuffer),
                         offsetof(T, AllocateBufferForEval),
                         offsetof(T, RequestScratchBufferInArena),
                         offsetof(T, GetScratchBuffer),
                         offsetof(T, ResizeTensorExplicit),
                         offsetof(T, PreviewDelegatePartitioning),
                         offsetof(T, GetTensor),
                         offsetof(T, GetEvalTensor),
                         offsetof(T, GetModelMetadata),
                         offsetof(T, AcquireSubgraphContext),
                         offsetof(T, ReleaseSubgraphContext),
                         sizeof(T)};
  EXPECT_EQ(offsets, (Sizes{0,   8,   16,  24,  32,  40,  48,  56,  64,  72,  80,  88,  96,
                            104, 112, 120, 128, 136, 144, 152, 160, 168, 176, 184, 192, 200}));
}

TEST(Layout, OtherSizes) {
  EXPECT_EQ(sizeof(TfLiteRegistration_V1), 64U);
  EXPECT_EQ(sizeof(TfLiteRegistration_V2), 72U);
  EXPECT_EQ(sizeof(TfLiteRegistration_V3), 80U);
  EXPECT_EQ(sizeof(TfLiteAffineQuantization), 24U);
  EXPECT_EQ(sizeof(TfLiteSparsity), 32U);
  EXPECT_EQ(sizeof(TfLiteDelegateParams), 32U);
  EXPECT_EQ(sizeof(TfLiteOpaqueDelegateParams), 40U);
  EXPECT_EQ(sizeof(TfLiteOpaqueDelegateBuilder), 48U);
  EXPECT_EQ(sizeof(TfLiteConvParams), 28U);
  EXPECT_EQ(sizeof(TfLitePoolParams), 40U);
  EXPECT_EQ(sizeof(TfLiteFullyConnectedParams), 16U);
  EXPECT_EQ(sizeof(TfLiteReshapeParams), 36U);
  EXPECT_EQ(sizeof(TfLiteXNNPackDelegateOptions), 64U);
  EXPECT_EQ(sizeof(TfLiteGpuDelegateOptionsV2), 56U);
  EXPECT_EQ(sizeof(TfLiteNnapiDelegateOptions), 56U);
  EXPECT_EQ(sizeof(TfLiteExternalDelegateOptions), 4120U);
  EXPECT_EQ(sizeof(TfLiteGpuDelegateOptions), 24U);
}

}  // namespace
}  // namespace lissom::testing
