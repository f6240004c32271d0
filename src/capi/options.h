#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "capi/errors.h"
#include "capi/operator.h"
#include "lissom/base/precision.h"
#include "lissom/format/model.h"

struct TfLiteInterpreterOptions {
  struct AddedOp {
    TfLiteOperator op;  // Its version is the lowest that it handles.
    int max_version;
  };
  // The caller's kernel for an op, if there is one.
  std::optional<TfLiteOperator> FindOp(const lissom::OpId& id) const;

  int threads = -1;
  lissom::Precision precision = lissom::Precision::kFull;
  bool use_cpu_backend = true;
  bool can_cancel = false;
  bool falls_back = false;
  lissom::capi::Reporter reporter;
  std::vector<TfLiteDelegate*> delegates;
  std::vector<AddedOp> ops;
  std::vector<const TfLiteOperator*> operators;  // Read only when an interpreter is created.
  std::function<std::optional<TfLiteOperator>(const lissom::OpId&)> resolver;
};
