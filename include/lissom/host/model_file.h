#pragma once

#include <memory>
#include <string>
#include <utility>

#include "lissom/base/result.h"
#include "lissom/format/model.h"

namespace lissom {

// A verified model that keeps its bytes alive. Cheap to copy, and safe to share between threads.
class ModelFile {
 public:
  // Maps the file into memory. Replace a model on disk by renaming, not by rewriting it in place.
  static Result<ModelFile> Open(const std::string& path);
  static Result<ModelFile> Copy(Bytes bytes);
  // Uses the bytes where they are, unless they are misaligned. They must stay unchanged while any
  // copy of the result lives; those copies hold on to `owner`.
  static Result<ModelFile> Borrow(Bytes bytes, std::shared_ptr<const void> owner = nullptr);

  const Model& model() const { return model_; }

 private:
  ModelFile(const Model& model, std::shared_ptr<const void> owner)
      : model_(model), owner_(std::move(owner)) {}

  Model model_;
  std::shared_ptr<const void> owner_;
};

}  // namespace lissom
