// An op is a struct with a Prepare and a Run function, registered with MakeOp:
//
//   struct Scale {
//     struct Params {
//       float factor;
//       LISSOM_FIELDS(factor)
//     };
//     static Status Prepare(PrepareContext& context, Params& params);
//     static Status Run(const Params& params, RunContext& context);
//   };
//   constexpr Op kScale = MakeOp<Scale>("Scale");
//
// Params is plain data and starts zeroed. The struct may also declare `kTypes`, the TypeSet that
// input `kTypedInput` (default 0) is checked against before Prepare, and `kFlags`.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "lissom/format/builtin_op.h"
#include "lissom/ops/context.h"
#include "lissom/ops/fields.h"

namespace lissom {

enum OpFlags : uint8_t {
  // Has effects or state, or is random: never folded, and never reordered among its kind.
  kStateful = 1 << 0,
  // Run reads its inputs' shapes but not their data.
  kReadsShapesOnly = 1 << 1,
  // Turns stored weights into larger ones. Folded only when something reads the result.
  kExpandsWeights = 1 << 2,
  // Accepts constants in sparse form, whose data is shorter than their shape implies.
  kReadsSparse = 1 << 3,
  // Accepts tensors that are only in a device buffer.
  kReadsDevice = 1 << 4,
  // Lissom's own definition of the op, which a backend may replace with a faster kernel.
  kStandard = 1 << 5,
};

struct Op {
  BuiltinOp code = BuiltinOp::kCustom;
  uint16_t firmware_params_bytes = 0;  // See Footprint.
  const char* custom_name = nullptr;   // Only with kCustom. Must outlive every interpreter.
  int32_t min_version = 0;
  int32_t max_version = std::numeric_limits<int32_t>::max();
  TypeSet types = TypeSet::All();
  uint8_t typed_input = 0;
  uint8_t flags = 0;
  uint16_t params_bytes = 0;
  Status (*prepare)(PrepareContext& context, void* params) = nullptr;
  Status (*run)(const void* params, RunContext& context) = nullptr;
  // Optional. Called once for each node when its interpreter is destroyed, to free node_state().
  void (*release)(OpServices& services) = nullptr;
  // Optional. Names the op that serves a node in this one's place, from its tensors as stored.
  const Op* (*select)(const NodeTensors& node) = nullptr;
  // Null in firmware builds.
  void (*walk_params)(const void* params, FieldVisitor& visitor) = nullptr;
  const void* user_data = nullptr;

  constexpr bool has(OpFlags flag) const { return (flags & flag) != 0; }
  const char* name() const {
    return code == BuiltinOp::kCustom ? custom_name : BuiltinOpName(code);
  }
  bool Matches(const OpId& id) const {
    return id.code == code && id.version >= min_version && id.version <= max_version &&
           (code != BuiltinOp::kCustom || id.custom_name == custom_name);
  }
};

// The Params of an op that needs none.
struct NoParams {};

namespace op_internal {

template <typename Definition>
constexpr Op Describe() {
  using Params = typename Definition::Params;
  static_assert(std::is_trivially_copyable_v<Params> && alignof(Params) <= alignof(int64_t));
  Op op;
  if constexpr (!std::is_empty_v<Params>) {
    op.params_bytes = uint16_t{sizeof(Params)};
    op.firmware_params_bytes = uint16_t{FootprintOf<Params>().firmware_bytes};
  }
  op.prepare = [](PrepareContext& context, void* params) {
    return Definition::Prepare(context, *static_cast<Params*>(params));
  };
  op.run = [](const void* params, RunContext& context) {
    return Definition::Run(*static_cast<const Params*>(params), context);
  };
#ifndef LISSOM_FIRMWARE
  op.walk_params = [](const void* params, FieldVisitor& visitor) {
    WalkField({}, *static_cast<const Params*>(params), visitor);
  };
#endif
  if constexpr (requires { Definition::kTypes; }) op.types = Definition::kTypes;
  if constexpr (requires { Definition::kTypedInput; }) op.typed_input = Definition::kTypedInput;
  if constexpr (requires { Definition::kFlags; }) op.flags = Definition::kFlags;
  if constexpr (requires { &Definition::Release; }) op.release = &Definition::Release;
  return op;
}

}  // namespace op_internal

// A custom op, for any version or for one.
template <typename Definition>
constexpr Op MakeOp(const char* name) {
  Op op = op_internal::Describe<Definition>();
  op.custom_name = name;
  return op;
}
template <typename Definition>
constexpr Op MakeOp(const char* name, int32_t version) {
  Op op = MakeOp<Definition>(name);
  op.min_version = op.max_version = version;
  return op;
}

// A builtin op. Any version is accepted: Prepare checks what a version stands for.
template <typename Definition>
constexpr Op MakeOp(BuiltinOp code) {
  Op op = op_internal::Describe<Definition>();
  op.code = code;
  return op;
}

}  // namespace lissom
