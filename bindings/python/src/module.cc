#include "module.h"

#include <string>

#include "arguments.h"
#include "arrays.h"
#include "lissom/tasks/model_search.h"

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace lissom::python;

  // Objects that are still in use when Python exits are not a fault.
  nb::set_leak_warnings(false);
  ImportNumpy();
  module.attr("VERSION") = LISSOM_VERSION;
  module.def("set_package_models", [](nb::handle folder) {
    static auto* const kept = new std::string;
    *kept = PathOf(folder);
    lissom::tasks_internal::package_model_dir = kept->c_str();
  });
  BindInterpreter(module);
  BindFaces(module);
  BindGraph(module);
}
