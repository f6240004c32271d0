#include "lissom/host/dynamic_resolver.h"

#include "lissom/ops/catalog.h"

namespace lissom {

DynamicResolver DynamicResolver::WithAllOps() {
  DynamicResolver resolver;
  resolver.AddAll();
  return resolver;
}

void DynamicResolver::AddAll() {
  const std::span<const Op* const> all = ops::AllOps();
  ops_.insert(ops_.end(), all.begin(), all.end());
}

void DynamicResolver::Add(const Op& op) {
  auto entry = std::make_shared<Entry>(Entry{op, op.custom_name != nullptr ? op.custom_name : ""});
  entry->op.custom_name = entry->name.c_str();
  ops_.push_back(&entry->op);
  entries_.push_back(std::move(entry));
}

}  // namespace lissom
