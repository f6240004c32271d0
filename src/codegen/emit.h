// Writes the files of a planned program.
#pragma once

#include <string>
#include <string_view>

#include "codegen/compile.h"
#include "codegen/plan.h"
#include "codegen/program.h"

namespace lissom::codegen {

struct Emission {
  const std::string& name;
  const Program& program;
  const Plan& plan;
};

// Starts every generated file, after the comment sign.
inline constexpr std::string_view kBanner = " Written by `lissom compile`.";

// NAME.h, and NAME_custom_ops.h if the user has ops to define.
void EmitInterface(const Emission& emission, Files& files);
// The definitions of NAME.h's functions, which call compiled::Invoke and compiled::Reset.
std::string InterfaceDefinitions(const Emission& emission);

// NAME_data.h with the memory plan, and NAME_data.cc with the constants.
void EmitData(const Emission& emission, Files& files);

// NAME.cc, and a file for each of the library's op files that the model uses.
void EmitSteps(const Emission& emission, Files& files);
// Where a file of the library goes. One that generated code includes is not itself compiled.
std::string LibraryPath(const Program& program, const std::string& path);

// The library's files, and the means to build everything in `files`.
void EmitBuild(const Emission& emission, Files& files);

}  // namespace lissom::codegen
