// Names that the graph's headers mention without needing their definitions.
#pragma once

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace mediapipe {
class CalculatorGraphConfig;
class CalculatorGraphConfig_Node;
class CalculatorOptions;
class CalculatorProfile;
class MediaPipeOptions;
}  // namespace mediapipe

namespace lissom {

// Messages keep MediaPipe's package, since configs name it. Ported code finds them unqualified.
using namespace ::mediapipe;

// The framework's inside.
namespace graph {
class Node;
class Scheduler;
struct NodePlan;
struct RunEnvironment;
struct Sink;
}  // namespace graph

}  // namespace lissom
