// SwitchContainer: a demultiplexer, one contained node per channel, and a multiplexer.
#include "mediapipe/framework/tool/switch_container.pb.h"

#include "graph/errors.h"
#include "graph/nodes/switch_channel.h"
#include "graph/options.h"
#include "graph/port_name.h"
#include "mediapipe/framework/stream_handler/sync_set_input_stream_handler.pb.h"

namespace lissom::graph {
namespace {

using PortField = google::protobuf::RepeatedPtrField<std::string>;

// The container's ports of one kind, under the names that they have inside it.
struct Ports {
  std::vector<PortName> data;
  std::optional<PortName> selection;
};

absl::StatusOr<Ports> Declare(const PortField& given, const char* stem, bool may_select,
                              PortField* declared) {
  MP_ASSIGN_OR_RETURN(std::vector<PortName> all, ParsePorts(Strings(given)));
  Ports ports;
  for (PortName& port : all) {
    port.name = absl::StrCat(stem, declared->size());
    declared->Add(port.ToString());
    if (!may_select || (port.tag != "SELECT" && port.tag != "ENABLE")) {
      ports.data.push_back(port);
    } else if (ports.selection) {
      return Invalid("give only one of SELECT and ENABLE");
    } else {
      ports.selection = port;
    }
  }
  return ports;
}

// Connects the ports of one kind to `end`, the node at that end of the container, and to channels.
void Route(const std::vector<PortName>& ports, const std::vector<PortField*>& channels,
           PortField* end_data, PortField* end_channels) {
  for (int i = 0; i < std::ssize(ports); ++i) {
    end_data->Add(PortName{"DATA", i, ports[i].name}.ToString());
  }
  int index = 0;
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    for (PortName port : ports) {
      port.name = absl::StrCat("c", channel, "_", port.name);
      channels[channel]->Add(port.ToString());
      end_channels->Add(PortName{"CHANNEL", index++, port.name}.ToString());
    }
  }
}

absl::StatusOr<CalculatorGraphConfig> BuildSwitchContainer(const NodeConfig& node) {
  SwitchContainerOptions options;
  GetNodeOptions(node, &options);
  if (options.contained_node().empty()) return Invalid("the options have no contained_node");
  if (options.has_select() && options.has_enable()) {
    return Invalid("give only one of the options select and enable");
  }
  CalculatorGraphConfig config;
  MP_ASSIGN_OR_RETURN(const Ports inputs,
                      Declare(node.input_stream(), "in", true, config.mutable_input_stream()));
  MP_ASSIGN_OR_RETURN(const Ports outputs,
                      Declare(node.output_stream(), "out", false, config.mutable_output_stream()));
  MP_ASSIGN_OR_RETURN(const Ports side_inputs, Declare(node.input_side_packet(), "side_in", true,
                                                       config.mutable_input_side_packet()));
  MP_ASSIGN_OR_RETURN(
      const Ports side_outputs,
      Declare(node.output_side_packet(), "side_out", false, config.mutable_output_side_packet()));
  constexpr size_t kMaxRoutes = 100'000;
  const size_t port_count =
      inputs.data.size() + outputs.data.size() + side_inputs.data.size() + side_outputs.data.size();
  if (port_count * options.contained_node_size() > kMaxRoutes) {
    return Invalid("channels times ports may be at most ", kMaxRoutes);
  }

  std::vector<PortField*> channel_inputs, channel_outputs, channel_side_outputs;
  for (NodeConfig& contained : *options.mutable_contained_node()) {
    NodeConfig& channel = *config.add_node();
    channel.Swap(&contained);  // The two ends need only the number of channels.
    channel_inputs.push_back(channel.mutable_input_stream());
    channel_outputs.push_back(channel.mutable_output_stream());
    channel_side_outputs.push_back(channel.mutable_output_side_packet());
    for (const PortName& port : side_inputs.data) channel.add_input_side_packet(port.ToString());
  }
  NodeConfig demux;
  *demux.mutable_options()->MutableExtension(SwitchContainerOptions::ext) = options;
  if (side_inputs.selection) demux.add_input_side_packet(side_inputs.selection->ToString());
  NodeConfig mux = demux;
  demux.set_calculator("SwitchDemuxCalculator");
  mux.set_calculator("SwitchMuxCalculator");
  Route(inputs.data, channel_inputs, demux.mutable_input_stream(), demux.mutable_output_stream());
  Route(outputs.data, channel_outputs, mux.mutable_output_stream(), mux.mutable_input_stream());
  Route(side_outputs.data, channel_side_outputs, mux.mutable_output_side_packet(),
        mux.mutable_input_side_packet());

  // Named here, since a handler for the whole graph would override the calculators' own request.
  mux.mutable_input_stream_handler()->set_input_stream_handler("ImmediateInputStreamHandler");
  InputStreamHandlerConfig& handler = *demux.mutable_input_stream_handler();
  const bool aligned = options.synchronize_io() || inputs.selection;
  handler.set_input_stream_handler(aligned ? "DefaultInputStreamHandler"
                                           : "ImmediateInputStreamHandler");
  if (inputs.selection) {
    demux.add_input_stream(inputs.selection->ToString());
    demux.add_output_stream("SWITCH:switch");
    mux.add_input_stream("SWITCH:switch");
    if (options.async_selection()) {
      handler.set_input_stream_handler("SyncSetInputStreamHandler");
      auto* sets =
          handler.mutable_options()->MutableExtension(SyncSetInputStreamHandlerOptions::ext);
      sets->add_sync_set()->add_tag_index(inputs.selection->tag);
    }
  }
  if (!demux.input_stream().empty()) *config.add_node() = std::move(demux);
  *config.add_node() = std::move(mux);
  return config;
}
REGISTER_SUBGRAPH(SwitchContainer, BuildSwitchContainer);

absl::StatusOr<int> Checked(int channel, const CalculatorContext& cc) {
  const int count = cc.Options<SwitchContainerOptions>().contained_node_size();
  if (channel >= 0 && channel < count) return channel;
  return Invalid("channel ", channel, " was selected, but the container has ", count);
}

}  // namespace

void DeclareSelection(PacketTypeSet& ports) {
  ports.Tag("SELECT").Set<int>().Optional();
  ports.Tag("ENABLE").Set<bool>().Optional();
}

absl::StatusOr<int> ChannelOf(const Packet& selection, const CalculatorContext& cc) {
  return Checked(selection.Holds<bool>() ? selection.Get<bool>() : selection.Get<int>(), cc);
}

absl::StatusOr<int> InitialChannel(const CalculatorContext& cc) {
  for (const char* tag : {"SELECT", "ENABLE"}) {
    const PacketSet& sides = cc.InputSidePackets();
    if (sides.HasTag(tag) && !sides.Tag(tag).IsEmpty()) return ChannelOf(sides.Tag(tag), cc);
  }
  const auto& options = cc.Options<SwitchContainerOptions>();
  return Checked(options.has_select() ? options.select() : options.enable(), cc);
}

void TieChannelTypes(PacketTypeSet& data_ports, PacketTypeSet& channel_ports) {
  const int count = data_ports.NumEntries("DATA");
  for (int i = 0; i < count; ++i) data_ports.Get("DATA", i).SetAny();
  for (int i = 0; count > 0 && i < channel_ports.NumEntries("CHANNEL"); ++i) {
    channel_ports.Get("CHANNEL", i).SetSameAs(&data_ports.Get("DATA", i % count));
  }
}

}  // namespace lissom::graph
