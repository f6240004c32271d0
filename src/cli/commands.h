// One function for each command. kCancelled means that a signal ended the work early.
#pragma once

#include "cli/arguments.h"
#include "lissom/base/status.h"

namespace lissom::cli {

Status Execute(const FaceArguments& arguments);
Status Execute(const InspectArguments& arguments);
Status Execute(const RunArguments& arguments);
Status Execute(const BenchArguments& arguments);
Status Execute(const CompileArguments& arguments);
Status Execute(const GraphArguments& arguments);

}  // namespace lissom::cli
