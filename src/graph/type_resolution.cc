// Links that SetSameAs ties together form a class. A class carries the types that all of its ports
// accept, so a mismatch is found even across nodes that take anything.
#include <algorithm>
#include <map>
#include <numeric>

#include "graph/errors.h"
#include "graph/packet_rules.h"
#include "graph/plan.h"

namespace lissom::graph {
namespace {

struct Port {
  const NodePlan* node;
  const PacketTypeSet* set;
  CollectionItemId id;
  int link;  // Streams are numbered before side packets.

  const PacketType& Type() const { return set->Get(id); }
  std::string Describe() const {
    return absl::StrCat(set->DescribePort(id), " (", Quoted(set->Names()[id.value()]), ")");
  }
};

// In the order of the nodes, so that a mismatch is reported at the later of two.
std::vector<Port> AllPorts(const GraphPlan& plan) {
  std::vector<Port> ports;
  const int first_side_packet = static_cast<int>(plan.streams.links.size());
  for (const auto& node : plan.nodes) {
    const auto add = [&](const PacketTypeSet& set, const std::vector<int>& links, int base) {
      for (CollectionItemId id = set.BeginId(); id < set.EndId(); ++id) {
        ports.push_back({node.get(), &set, id, base + links[id.value()]});
      }
    };
    add(node->InputPorts(), node->inputs, 0);
    add(node->SideInputPorts(), node->side_inputs, first_side_packet);
    add(node->OutputPorts(), node->outputs, 0);
    add(node->SideOutputPorts(), node->side_outputs, first_side_packet);
  }
  return ports;
}

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }
  int Root(int item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void Join(int item, int other) { parents_[Root(item)] = Root(other); }

 private:
  std::vector<int> parents_;
};

}  // namespace

absl::Status ResolveTypes(GraphPlan* plan) {
  const std::vector<Port> ports = AllPorts(*plan);
  const size_t link_count = plan->streams.links.size() + plan->side_packets.links.size();
  std::map<const PacketType*, int> link_of;
  for (const Port& port : ports) link_of[&port.Type()] = port.link;
  DisjointSets classes(link_count);
  for (const Port& port : ports) {
    const auto other = link_of.find(port.Type().SameAs());
    if (other != link_of.end()) classes.Join(port.link, other->second);
  }

  std::vector<TypeList> types(link_count);
  std::vector<const Port*> narrowed_by(link_count);
  for (const Port& port : ports) {
    const TypeList& accepted = port.Type().Types();
    if (accepted.empty()) continue;
    const int root = classes.Root(port.link);
    TypeList common = accepted;
    std::erase_if(common, [&](const std::type_info* type) { return !Accepts(types[root], *type); });
    if (common.empty()) {
      const Port& other = *narrowed_by[root];
      return Invalid(port.node->description, ": type mismatch: ", port.Describe(), " is ",
                     DescribeTypes(accepted), ", but it is connected to ",
                     DescribeTypes(types[root]), " at ", other.node->description, ", ",
                     other.Describe());
    }
    if (common.size() != types[root].size()) {
      types[root] = std::move(common);
      narrowed_by[root] = &port;
    }
  }
  int index = 0;
  for (LinkTable* table : {&plan->streams, &plan->side_packets}) {
    for (Link& link : table->links) link.types = types[classes.Root(index++)];
  }
  return absl::OkStatus();
}

}  // namespace lissom::graph
