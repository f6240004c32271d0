#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lissom/runtime/resolver.h"

namespace lissom {

// A resolver that grows as needed. A later op overrides an earlier one of the same name.
class DynamicResolver final : public Resolver {
 public:
  // Every op that comes with Lissom, MediaPipe's custom ops included.
  static DynamicResolver WithAllOps();

  void AddAll();
  // Copies the op and its name.
  void Add(const Op& op);
  // Registers an op struct (see lissom/ops/op.h) for every version of a custom op.
  template <typename Definition>
  void AddCustom(const std::string& name) {
    Add(MakeOp<Definition>(name.c_str()));
  }

  const Op* Find(const OpId& id) const override { return FindOp(ops_, id); }

 private:
  struct Entry {
    Op op;
    std::string name;
  };
  std::vector<const Op*> ops_;
  std::vector<std::shared_ptr<const Entry>> entries_;  // Shared, so that copies stay valid.
};

}  // namespace lissom
