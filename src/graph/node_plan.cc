// A node's contract, options and input stream handler.
#include <algorithm>

#include "graph/errors.h"
#include "graph/options.h"
#include "graph/plan.h"
#include "graph/port_name.h"
#include "mediapipe/framework/stream_handler/fixed_size_input_stream_handler.pb.h"
#include "mediapipe/framework/stream_handler/sync_set_input_stream_handler.pb.h"

namespace lissom {
namespace graph {
namespace {

absl::Status MakePorts(const char* kind, const std::vector<std::string>& names,
                       PacketTypeSet* ports) {
  MP_ASSIGN_OR_RETURN(const TagMap map, TagMap::Create(kind, names));
  *ports = PacketTypeSet(map);
  return absl::OkStatus();
}

absl::StatusOr<int> FindInput(const TagMap& inputs, const std::string& tag_index) {
  MP_ASSIGN_OR_RETURN(const TagIndex key, ParseTagIndex(tag_index));
  const CollectionItemId id = inputs.GetId(key.first, key.second);
  if (!id.IsValid()) return Invalid("the node has no ", inputs.DescribePort(key.first, key.second));
  return id.value();
}

absl::StatusOr<InputPolicy> MakePolicy(const std::string& handler, const MediaPipeOptions& options,
                                       const TagMap& inputs) {
  using Kind = InputPolicy::Kind;
  // In the order of Kind.
  const std::string names[] = {"DefaultInputStreamHandler", "ImmediateInputStreamHandler",
                               "SyncSetInputStreamHandler", "FixedSizeInputStreamHandler"};
  const auto* found = std::ranges::find(names, handler);
  if (found == std::end(names)) {
    return Invalid("unknown input stream handler ", Quoted(handler), Suggestion(handler, names));
  }
  InputPolicy policy{static_cast<Kind>(found - names)};
  std::vector<bool> grouped(inputs.NumEntries(), policy.kind == Kind::kImmediate);
  if (policy.kind == Kind::kImmediate) {
    for (int id = 0; id < inputs.NumEntries(); ++id) policy.sets.push_back({id});
  } else if (policy.kind == Kind::kSyncSet) {
    for (const auto& set : options.GetExtension(SyncSetInputStreamHandlerOptions::ext).sync_set()) {
      std::vector<int>& ids = policy.sets.emplace_back();
      for (const std::string& tag_index : set.tag_index()) {
        MP_ASSIGN_OR_RETURN(const int id, FindInput(inputs, tag_index));
        if (grouped[id]) return Invalid(Quoted(tag_index), " is in two sync sets");
        grouped[id] = true;
        ids.push_back(id);
      }
    }
  } else if (policy.kind == Kind::kFixedSize) {
    const auto& sizes = options.GetExtension(FixedSizeInputStreamHandlerOptions::ext);
    if (sizes.target_queue_size() < 1 || sizes.trigger_queue_size() < sizes.target_queue_size()) {
      return Invalid("target_queue_size must be from 1 to trigger_queue_size");
    }
    policy.trigger_size = sizes.trigger_queue_size();
    policy.target_size = sizes.target_queue_size();
    policy.cut_only_if_all_trigger = sizes.fixed_min_size();
  }
  std::vector<int>& rest = policy.sets.emplace_back();
  for (int id = 0; id < inputs.NumEntries(); ++id) {
    if (!grouped[id]) rest.push_back(id);
  }
  std::erase_if(policy.sets, [](const auto& ids) { return ids.empty(); });
  return policy;
}

}  // namespace

absl::Status NodePlan::Load(const NodeConfig& node, const CalculatorGraphConfig& graph) {
  config = &node;
  name = node.name();
  type = node.calculator();
  source_layer = node.source_layer();
  MP_ASSIGN_OR_RETURN(OptionList unpacked, UnpackOptions(node));
  std::ranges::move(unpacked, std::back_inserter(options));

  MP_RETURN_IF_ERROR(MakePorts("input stream", Strings(node.input_stream()), &contract.inputs_));
  MP_RETURN_IF_ERROR(MakePorts("output stream", Strings(node.output_stream()), &contract.outputs_));
  MP_RETURN_IF_ERROR(MakePorts("input side packet", Strings(node.input_side_packet()),
                               &contract.input_side_packets_));
  MP_RETURN_IF_ERROR(MakePorts("output side packet", Strings(node.output_side_packet()),
                               &contract.output_side_packets_));
  MP_RETURN_IF_ERROR(CatchExceptions([&] { return factory.get_contract(&contract); }));
  for (const auto* ports : {&InputPorts(), &OutputPorts(), &SideInputPorts(), &SideOutputPorts()}) {
    MP_RETURN_IF_ERROR(ports->Validate());
  }

  back_edges.resize(InputPorts().NumEntries());
  for (const InputStreamInfo& info : node.input_stream_info()) {
    MP_ASSIGN_OR_RETURN(const int id, FindInput(InputPorts(), info.tag_index()));
    back_edges[id] = info.back_edge();
  }

  InputStreamHandlerConfig handler;
  if (node.input_stream_handler().has_input_stream_handler()) {
    handler = node.input_stream_handler();
  } else if (graph.input_stream_handler().has_input_stream_handler()) {
    handler = graph.input_stream_handler();
  } else if (!contract.handler_.empty()) {
    handler.set_input_stream_handler(contract.handler_);
    if (contract.handler_options_) *handler.mutable_options() = *contract.handler_options_;
  }
  MP_ASSIGN_OR_RETURN(policy,
                      MakePolicy(handler.input_stream_handler(), handler.options(), InputPorts()));
  policy.process_bounds = contract.process_bounds_;
  return absl::OkStatus();
}

void NodePlan::LoadObserver(int stream, const std::string& stream_name) {
  name = "observer";
  description = "the observer of stream " + Quoted(stream_name);
  contract.inputs_ = PacketTypeSet(*TagMap::Create("input stream", {&stream_name, 1}));
  inputs = {stream};
  back_edges = {false};
  policy.sets = {{0}};
}

}  // namespace graph

const google::protobuf::Message* NodeConfigView::FindOptions(
    const google::protobuf::Message& prototype) const {
  // Comparing C++ types spares the descriptor lookups, for nodes that ask in every Process.
  for (const auto& options : plan_->options) {
    const google::protobuf::Message& message = *options;
    if (typeid(message) == typeid(prototype)) return &message;
  }
  return nullptr;
}

const CalculatorOptions& NodeConfigView::Options() const { return plan_->config->options(); }
const std::string& NodeConfigView::NodeName() const { return plan_->name; }
const std::string& NodeConfigView::CalculatorType() const { return plan_->type; }

void CalculatorContract::SetInputStreamHandlerOptions(const MediaPipeOptions& options) {
  handler_options_ = std::make_shared<MediaPipeOptions>(options);
}

}  // namespace lissom
