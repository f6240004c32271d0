#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "lissom/ops/op.h"

namespace lissom {

// Maps the ops that a model names to their implementations.
class Resolver {
 public:
  // Null when there is none. The result must outlive the interpreters that use it.
  virtual const Op* Find(const OpId& id) const = 0;

 protected:
  ~Resolver() = default;
};

// The last of `ops` that matches, so that a later registration overrides an earlier one.
const Op* FindOp(std::span<const Op* const> ops, const OpId& id);

// Fails with one message that lists every op in the model which `resolver` lacks.
Status CheckOpsAvailable(const Model& model, const Resolver& resolver);

// Holds up to N ops without allocating. Only the ops added are linked.
template <size_t N>
class OpResolver final : public Resolver {
 public:
  // Borrows `op`.
  Status Add(const Op& op) {
    if (size_ == N) return ResourceExhausted("the resolver is full: it holds {} ops", N);
    ops_[size_++] = &op;
    return OkStatus();
  }
  Status Add(const Op&&) = delete;

  const Op* Find(const OpId& id) const override { return FindOp({ops_.data(), size_}, id); }

 private:
  std::array<const Op*, N> ops_ = {};
  size_t size_ = 0;
};

}  // namespace lissom
