// What the command line asks for. arguments.cc holds each option's help text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lissom/base/precision.h"

namespace lissom::cli {

struct FaceArguments {
  std::vector<std::string> inputs;
  std::optional<std::string> json;
  std::optional<std::string> out;
  std::optional<std::string> model;
  std::optional<std::string> bundle;
  std::optional<std::string> detector;
  std::optional<int> max_faces;
  std::string mode = "video";
  std::string search = "short";
  bool iris_pass = false;
  bool no_smoothing = false;
  bool no_blendshapes = false;
  bool no_transform = false;
  float focal_length_px = 0;
  int threads = 1;
  Precision precision = Precision::kFull;
  std::string backend = "cpu";
};

struct InspectArguments {
  std::string model;
  bool nodes = false;
  bool tensors = false;
};

// A model, and what to run it on.
struct ModelArguments {
  std::string model;
  std::vector<std::string> inputs;
  std::optional<std::string> signature;
  bool resize = false;
  bool portable = false;
  std::string backend = "cpu";
  Precision precision = Precision::kFull;
  int threads = 1;
};

struct RunArguments : ModelArguments {
  std::vector<std::string> outputs;
  std::optional<std::string> output_dir;
};

struct BenchArguments : ModelArguments {
  std::optional<int> runs;
};

struct CompileArguments {
  std::string model;
  std::string folder;
  std::optional<std::string> name;
  std::optional<std::string> signature;
  std::optional<int> arena_bytes;
};

struct GraphArguments {
  enum class Action : uint8_t { kCheck, kDot, kRun };

  Action action = Action::kCheck;
  std::string config;
  std::vector<std::string> roots;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> prints;
  std::vector<std::string> side_packets;
  std::optional<int> threads;
  Precision precision = Precision::kFull;
  bool profile = false;
  std::optional<std::string> trace;
};

// The help or a usage error has been printed, and there is nothing more to do.
struct Exit {
  int status = 0;
};

using Arguments = std::variant<Exit, FaceArguments, InspectArguments, RunArguments, BenchArguments,
                               CompileArguments, GraphArguments>;

Arguments ParseArguments(int argc, const char* const* argv);

}  // namespace lissom::cli
