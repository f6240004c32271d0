#include "lissom/runtime/resolver.h"

namespace lissom {
namespace {

template <typename Function>
void ForEachOpId(const Model& model, Function function) {
  for (int graph = 0; graph < model.subgraph_count(); ++graph) {
    const SubgraphDef def = model.subgraph(graph);
    for (int node = 0; node < def.operator_count(); ++node) function(def.op(node).id());
  }
}

// "NAME", with whatever else tells the user why it is missing.
Status Describe(const OpId& id) {
  Status text(StatusCode::kNotFound, "{}", id.name());
  if (id.name() == "UNKNOWN") text.Append(" (builtin {})", static_cast<int32_t>(id.code));
  if (id.code == BuiltinOp::kCustom) {
    text.Append(id.custom_name.starts_with("Flex") ? " (TensorFlow op)" : " (custom, version {})",
                id.version);
  }
  return text;
}

// Whether `list`, in which every item follows a space, has this one.
bool Lists(std::string_view list, std::string_view item) {
  for (size_t at = list.find(item); at != std::string_view::npos; at = list.find(item, at + 1)) {
    const size_t end = at + item.size();
    if (at > 0 && list[at - 1] == ' ' && (end == list.size() || list[end] == ',')) return true;
  }
  return false;
}

}  // namespace

const Op* FindOp(std::span<const Op* const> ops, const OpId& id) {
  for (size_t index = ops.size(); index-- > 0;) {
    if (ops[index]->Matches(id)) return ops[index];
  }
  return nullptr;
}

Status CheckOpsAvailable(const Model& model, const Resolver& resolver) {
  Status status;
  ForEachOpId(model, [&](const OpId& id) {
    if (resolver.Find(id) != nullptr) return;
    const Status item = Describe(id);
    if (status.ok()) {
      status = NotFound("the model needs ops that are not registered: {}", item.message());
    } else if (Status::kCapacity != 0 && !Lists(status.message(), item.message())) {
      status.Append(", {}", item.message());
    }
  });
  return status;
}

}  // namespace lissom
