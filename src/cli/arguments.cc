#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <limits>

#include "cli/console.h"
#include "lissom/host/host_interpreter.h"
#include "lissom/tasks/face_landmarker.h"

namespace lissom::cli {
namespace {

constexpr int kUsageError = 2;
constexpr int kMaxRuns = 10'000'000;

CLI::Option* AddCount(CLI::App& command, const char* name, auto& count, int most,
                      const char* help) {
  return command.add_option_function<int>(
                    name, [&count](int value) { count = value; }, help)
      ->type_name("N")
      ->check(CLI::Range(1, most).description(""));
}

CLI::Option* AddText(CLI::App& command, const char* name, const char* type,
                     std::optional<std::string>& text, const char* help) {
  const auto keep = [&text](const std::string& value) { text = value; };
  return command.add_option_function<std::string>(name, keep, help)->type_name(type);
}

// An option that takes one value, and may be repeated.
CLI::Option* AddList(CLI::App& command, const char* name, const char* type,
                     std::vector<std::string>& values, const char* help) {
  return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

void AddPath(CLI::App& command, const char* name, std::string& path, const char* help) {
  command.add_option(name, path, help)->type_name("")->required();
}

void AddPrecision(CLI::App& command, Precision& precision) {
  const auto keep = [&precision](const std::string& name) {
    precision = name == "fast" ? Precision::kFast : Precision::kFull;
  };
  command
      .add_option_function<std::string>("--precision", keep,
                                        "fast lets float models use 16-bit products (default full)")
      ->type_name("full|fast")
      ->check(CLI::IsMember({"full", "fast"}).description(""));
}

CLI::Option* AddBackend(CLI::App& command, std::string& backend) {
  return command.add_option("--backend", backend, "Where models run (default cpu)")
      ->type_name("cpu|gpu")
      ->check(CLI::IsMember({"cpu", "gpu"}).description(""));
}

// Makes `arguments` the result when the command is chosen.
template <typename T>
CLI::App& AddCommand(CLI::App& parent, const char* name, const char* help, const T& arguments,
                     Arguments& result) {
  return *parent.add_subcommand(name, help)->callback([&] { result = arguments; });
}

void DescribeFace(CLI::App& command, FaceArguments& face) {
  // The first is apart because CLI11 reads a list's "[a,b]" as two values, and it may be a name.
  face.inputs.resize(1);
  AddPath(
      command, "INPUT", face.inputs[0],
      "A photo, a video, a folder of them, a camera (0 or /dev/video0), or - for standard input");
  const auto append = [&face](const std::vector<std::string>& more) {
    face.inputs.insert(face.inputs.end(), more.begin(), more.end());
  };
  command.add_option_function<std::vector<std::string>>("MORE", append, "Further inputs")
      ->type_name("");
  AddText(command, "--json", "FILE", face.json,
          "Write one line of JSON per frame; - is standard output");
  AddText(command, "--out", "FILE", face.out,
          "Write the picture or video with the mesh drawn on it; a folder for several inputs");
  AddCount(command, "--max-faces", face.max_faces, FaceLandmarkerOptions::kMaxFaces,
           "The most faces to report in a frame (default 1, or 256 with --search group)");
  AddText(command, "--model", "FILE", face.model,
          "The landmark model (default face_landmark_with_attention.tflite), or a .task bundle");
  AddText(command, "--bundle", "FILE", face.bundle,
          "Google's face_landmarker.task, which adds blendshapes and head pose");
  AddText(command, "--detector", "FILE", face.detector, "Another face detector");
  command
      .add_option("--search", face.search,
                  "Faces within 2 m (the default), within 5 m, or anywhere in a group photo")
      ->type_name("short|full|group")
      ->check(CLI::IsMember({"short", "full", "group"}).description(""));
  command
      .add_option("--mode", face.mode,
                  "video (the default) tracks faces; image takes each frame alone")
      ->type_name("image|video")
      ->check(CLI::IsMember({"image", "video"}).description(""));
  command.add_flag("--iris", face.iris_pass, "Run the iris model on each eye, after the mesh");
  command
      .add_option("--focal-length", face.focal_length_px,
                  "The camera's, in pixels, to get each face's distance")
      ->type_name("PIXELS");
  command.add_flag("--no-smoothing", face.no_smoothing,
                   "Give a video's landmarks as they are found");
  command.add_flag("--no-blendshapes", face.no_blendshapes, "Leave out the bundle's blendshapes");
  command.add_flag("--no-transform", face.no_transform, "Leave out the head pose");
  AddCount(command, "--threads", face.threads, HostOptions::kMaxThreads,
           "Threads for inference (default 1)");
  AddPrecision(command, face.precision);
  AddBackend(command, face.backend);
  command.footer("With neither --json nor --out, a terminal gets a summary and a pipe gets JSON.");
}

void DescribeInspect(CLI::App& command, InspectArguments& inspect) {
  AddPath(command, "MODEL", inspect.model, "A .tflite file");
  command.add_flag("--nodes", inspect.nodes, "List every node");
  command.add_flag("--tensors", inspect.tensors, "List every tensor");
}

void DescribeModel(CLI::App& command, ModelArguments& model) {
  AddPath(command, "MODEL", model.model, "A .tflite file");
  command
      .add_option("INPUTS,-i,--input", model.inputs, ".npy files, by name or in the model's order")
      ->type_name("[NAME=]FILE");
  AddText(command, "--signature", "KEY", model.signature, "Run this signature, not the main graph");
  command.add_flag("--resize", model.resize,
                   "Take the files' shapes even on the model's fixed axes");
  AddPrecision(command, model.precision);
  CLI::Option* const backend = AddBackend(command, model.backend);
  command.add_flag("--portable", model.portable, "Use only the slow reference ops")
      ->excludes(backend);
  AddCount(command, "--threads", model.threads, HostOptions::kMaxThreads, "Threads (default 1)");
}

void DescribeRun(CLI::App& command, RunArguments& run) {
  DescribeModel(command, run);
  AddList(command, "-o,--output", "[NAME=]FILE", run.outputs,
          "Save an output as .npy, by name or in the model's order");
  AddText(command, "--output-dir", "DIR", run.output_dir, "Save every output as DIR/output_N.npy");
  command.footer("With no output named, the first values of each are printed.");
}

void DescribeBench(CLI::App& command, BenchArguments& bench) {
  DescribeModel(command, bench);
  AddCount(command, "--runs", bench.runs, kMaxRuns, "Timed runs (default: a second's worth)");
  command.footer("Inputs that are not given are random, or zero where they could be indices.");
}

void DescribeCompile(CLI::App& command, CompileArguments& compile) {
  AddPath(command, "MODEL", compile.model, "A .tflite file with fixed shapes");
  command.add_option("-o,--output", compile.folder, "The folder for the sources")
      ->type_name("DIR")
      ->required();
  AddText(command, "--name", "NAME", compile.name,
          "Prefix of the files, functions and CMake target (default: the file's stem)");
  AddText(command, "--signature", "KEY", compile.signature,
          "Compile this signature, not the main graph");
  AddCount(command, "--arena", compile.arena_bytes, std::numeric_limits<int>::max(),
           "Use up to N bytes of arena, to run faster (default: as few as possible)");
}

void DescribeGraph(CLI::App& command, GraphArguments& graph, Arguments& result) {
  const auto add = [&](const char* name, GraphArguments::Action action, const char* help) {
    CLI::App* subcommand = command.add_subcommand(name, help)->callback([&graph, &result, action] {
      graph.action = action;
      result = graph;
    });
    AddPath(*subcommand, "CONFIG", graph.config, "A graph config, as text or binary");
    AddList(*subcommand, "--root", "DIR", graph.roots,
            "Search here for subgraph configs and models");
    return subcommand;
  };
  command.require_subcommand(1);
  add("check", GraphArguments::Action::kCheck, "Validate a config without running it");
  add("dot", GraphArguments::Action::kDot, "Print a config as a Graphviz drawing");

  CLI::App& run = *add("run", GraphArguments::Action::kRun, "Run a graph");
  AddList(run, "--input", "STREAM=FILE", graph.inputs, "Feed a photo, a video or a camera");
  AddList(
      run, "--output", "STREAM=FILE", graph.outputs,
      "Write a stream as a picture or a video, or as JSON Lines if FILE ends in .json or .jsonl");
  AddList(run, "--print", "STREAM", graph.prints, "Print one line of JSON per packet");
  AddList(run, "--side-packet", "NAME=VALUE", graph.side_packets,
          "Give a side packet: a number, true, false or text");
  AddCount(run, "--threads", graph.threads, HostOptions::kMaxThreads,
           "Threads that run nodes (default: as the config says)");
  AddPrecision(run, graph.precision);
  run.add_flag("--profile", graph.profile, "Report each node's times and each stream's drops");
  AddText(run, "--trace", "FILE", graph.trace, "Write a trace that opens in Perfetto");
}

}  // namespace

Arguments ParseArguments(int argc, const char* const* argv) {
  CLI::App app("Lissom runs .tflite models, face landmarks and calculator graphs.", "lissom");
  app.set_version_flag("--version", "lissom " LISSOM_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "lissom: " + Printable(error.what()) + "\nAdd --help to see the options.\n";
  });

  Arguments result;
  FaceArguments face;
  InspectArguments inspect;
  RunArguments run;
  BenchArguments bench;
  CompileArguments compile;
  GraphArguments graph;
  DescribeFace(AddCommand(app, "face", "Find face landmarks in photos or video", face, result),
               face);
  DescribeInspect(
      AddCommand(app, "inspect", "Show a model's ops, tensors and memory", inspect, result),
      inspect);
  DescribeRun(AddCommand(app, "run", "Run a model on .npy files", run, result), run);
  DescribeBench(AddCommand(app, "bench", "Time a model, op by op", bench, result), bench);
  DescribeCompile(
      AddCommand(app, "compile", "Turn a model into sources for firmware", compile, result),
      compile);
  DescribeGraph(*app.add_subcommand("graph", "Check, draw or run a calculator graph"), graph,
                result);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? 0 : kUsageError};
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return Exit{kUsageError};
  }
  return result;
}

}  // namespace lissom::cli
