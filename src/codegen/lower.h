// Turns a prepared model into a Program.
#pragma once

#include <cstddef>
#include <functional>

#include "codegen/builder.h"
#include "lissom/runtime/interpreter.h"

namespace lissom::codegen {

// The size of a block that an op allocated as its node's state.
using StateSize = std::function<size_t(const void* block)>;

// Prepares graph `entry` and those that it calls. Ops without the kStandard flag are the user's.
Result<Program> Lower(Interpreter& interpreter, int entry, const StateSize& state_size);

// The ways to lower one node, in the order in which they are tried. Those that return false have
// added nothing.

// Ops that only move bytes become copies, or nothing at all.
bool LowerAsCopies(const Site& site);
// Functions of one byte become tables.
bool LowerAsTable(const Site& site);
// Convolutions, pools and other common layers become calls to their kernels.
bool LowerAsInt8Layer(const Site& site);
bool LowerAsPortableLayer(const Site& site);
// Any op of the catalogue becomes its Params, and a call to its Run.
Status LowerAsWholeOp(const Site& site, const StateSize& state_size);
// The user's op is prepared on the device.
void LowerAsCustomOp(const Site& site);

}  // namespace lissom::codegen
