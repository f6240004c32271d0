#include <csignal>
#include <cstdlib>
#include <exception>
#include <type_traits>
#include <variant>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "media/interrupt.h"

namespace lissom::cli {

#ifndef LISSOM_WITH_GRAPH
Status Execute(const GraphArguments& /*arguments*/) {
  return Unsupported("this build has no calculator graph; `make` builds one that does");
}
#endif

namespace {

int Finish(const Status& status) {
  if (status.ok()) return EXIT_SUCCESS;
  const int signal = media::InterruptSignal();
  const bool failed = signal == 0 || status.code() != StatusCode::kCancelled;
  Report(status.message());
  return failed ? EXIT_FAILURE : 128 + signal;
}

int Main(const Arguments& arguments) {
  return std::visit(
      []<typename T>(const T& command) {
        if constexpr (std::is_same_v<T, Exit>) {
          return command.status;
        } else {
          return Finish(Execute(command));
        }
      },
      arguments);
}

}  // namespace
}  // namespace lissom::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, which cleans up and says why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return lissom::cli::Main(lissom::cli::ParseArguments(argc, argv));
  } catch (const std::exception& error) {  // Out of memory or of threads.
    lissom::cli::Report(error.what());
    return EXIT_FAILURE;
  }
}
