// The parts of lissom._native. lissom/_native.pyi gives their types.
#pragma once

#include "errors.h"

namespace lissom::python {

void BindInterpreter(nb::module_& module);
void BindFaces(nb::module_& module);
void BindGraph(nb::module_& module);

}  // namespace lissom::python
