// An external delegate that takes over ADD nodes, and adds its option "bias" to every sum.

#include <stdlib.h>
#include <string.h>

#include "tflite/builtin_ops.h"
#include "tflite/delegates/external/external_delegate_interface.h"

typedef struct {
  TfLiteDelegate delegate;
  float bias;
} Plugin;

static TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  TF_LITE_ENSURE_EQ(context, node->inputs->size, 2);
  const float bias = ((const Plugin*)node->delegate->data_)->bias;
  const float* a = context->tensors[node->inputs->data[0]].data.f;
  const float* b = context->tensors[node->inputs->data[1]].data.f;
  TfLiteTensor* sum = &context->tensors[node->outputs->data[0]];
  for (size_t i = 0; i < sum->bytes / sizeof(float); ++i) sum->data.f[i] = a[i] + b[i] + bias;
  return kTfLiteOk;
}

static TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* plan = NULL;
  TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
  TfLiteIntArray* claimed = TfLiteIntArrayCreate(plan->size);
  claimed->size = 0;
  for (int i = 0; i < plan->size; ++i) {
    TfLiteNode* node = NULL;
    TfLiteRegistration* op = NULL;
    context->GetNodeAndRegistration(context, plan->data[i], &node, &op);
    if (op->builtin_code == kTfLiteBuiltinAdd) claimed->data[claimed->size++] = plan->data[i];
  }
  const TfLiteRegistration kernel = {.invoke = Invoke};
  const TfLiteStatus status =
      context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, claimed, delegate);
  TfLiteIntArrayFree(claimed);
  return status;
}

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  if (count != 1 || strcmp(keys[0], "bias") != 0) {
    if (report_error != NULL) report_error("the option bias is required");
    return NULL;
  }
  Plugin* plugin = malloc(sizeof(Plugin));
  *plugin = (Plugin){{.data_ = plugin, .Prepare = Prepare}, strtof(values[0], NULL)};
  return &plugin->delegate;
}

// LiteRT's Python API also destroys the null that a failed creation gave.
void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  if (delegate != NULL) free(delegate->data_);
}
