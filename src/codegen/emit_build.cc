// What it takes to build a compiled model with nothing else at hand.

#include <set>
#include <string>
#include <vector>

#include "codegen/emit.h"
#include "codegen/library.h"
#include "codegen/text.h"

namespace lissom::codegen {
namespace {

// Enough for messages such as "node 3 (MyOp): output 0 has shape [1, 4], but the model declares".
constexpr int kCustomOpMessageBytes = 124;
constexpr size_t kBytesPerCustomNode = 256;

// Results stay the same bits, tensors of any types share the arena, and the linker can drop what
// only prepares an op.
constexpr std::string_view kOptions[] = {
    "-ffp-contract=off", "-fno-strict-aliasing",    "-fno-exceptions",     "-fno-rtti",
    "-fno-math-errno",   "-fno-threadsafe-statics", "-ffunction-sections", "-fdata-sections"};

constexpr std::string_view kCMakeStart = R"( Build it alone, or use add_subdirectory and link @.
cmake_minimum_required(VERSION 3.16)
project(@ LANGUAGES CXX)

)";

constexpr std::string_view kCMakeEnd = R"(target_compile_features(@ PRIVATE cxx_std_20)
target_include_directories(@ PUBLIC . PRIVATE runtime)
# Unless a build type or a flag chooses otherwise.
if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  target_compile_options(@ BEFORE PRIVATE $<$<CONFIG:>:-Os>)
endif()
if(NOT APPLE)
  target_link_options(@ INTERFACE LINKER:--gc-sections)
endif()
)";

// A number that the user may set with -DNAME_<suffix>=N.
struct Setting {
  std::string_view suffix;
  std::string_view macro;
  size_t value;
  std::string_view help;
};

std::vector<Setting> SettingsOf(const Program& program) {
  const size_t custom_nodes = program.custom_nodes.size();
  std::vector<Setting> settings = {{"MESSAGE_BYTES", "LISSOM_STATUS_CAPACITY",
                                    custom_nodes != 0 ? kCustomOpMessageBytes : 0U,
                                    "Room for an op's error message; 0 drops the messages"}};
  if (custom_nodes != 0) {
    settings.push_back({"CUSTOM_OP_BYTES", "CUSTOM_OP_BYTES", custom_nodes * kBytesPerCustomNode,
                        "Memory for the parameters, scratch and state of your own ops"});
  }
  return settings;
}

std::string Lines(const std::vector<std::string>& items) {
  return Cat("\n  ", Join(items, "\n  "), ")\n");
}

void CopyLibrary(const Program& program, Files& files) {
  std::set<std::string> roots = program.includes;
  roots.insert({"LICENSE", "NOTICE"});
  if (!program.op_files.empty()) roots.insert("codegen/device/op_file.h");
  for (const auto& [path, nodes] : program.op_files) roots.insert(path);
  for (const std::string& path : WithDependencies(roots)) {
    files["runtime/" + LibraryPath(program, path)] = FindLibraryFile(path)->text;
  }
}

}  // namespace

void EmitBuild(const Emission& emission, Files& files) {
  const std::string& name = emission.name;
  CopyLibrary(emission.program, files);
  std::vector<std::string> sources;
  for (const auto& [path, text] : files) {
    if (path.ends_with(".cc")) sources.push_back(path);
  }

  // Each model has the library in a namespace of its own, so a program may hold several models,
  // from any versions of Lissom, and the interpreter too.
  std::vector<std::string> definitions = {Cat("lissom=lissom_", name), "LISSOM_COMPILED",
                                          "LISSOM_FIRMWARE", "FLATBUFFERS_LOCALE_INDEPENDENT=0"};
  std::vector<std::string> options(std::begin(kOptions), std::end(kOptions));
  std::string flags =
      Cat("-std=c++20\n", Join(options, "\n"), "\n-D", Join(definitions, "\n-D"), "\n");
  std::string cmake = Cat("#", kBanner, Fill(kCMakeStart, name));
  for (const Setting& setting : SettingsOf(emission.program)) {
    const std::string variable = Cat(UpperCase(name), "_", setting.suffix);
    cmake += Cat("# ", setting.help, ".\nif(NOT DEFINED ", variable, ")\n  set(", variable, " ",
                 setting.value, ")\nendif()\n\n");
    definitions.push_back(Cat(setting.macro, "=${", variable, "}"));
    flags += Cat("-D", setting.macro, "=", setting.value, "\n");
  }
  files["CMakeLists.txt"] =
      Cat(cmake, "add_library(", name, " STATIC", Lines(sources),               //
          "target_compile_definitions(", name, " PRIVATE", Lines(definitions),  //
          "target_compile_options(", name, " PRIVATE", Lines(options), Fill(kCMakeEnd, name));
  files["compile_flags.txt"] = flags + "-I.\n-Iruntime\n";
}

}  // namespace lissom::codegen
