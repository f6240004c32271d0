// VAR_HANDLE, READ_VARIABLE and ASSIGN_VARIABLE.

#include <algorithm>

#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"
#include "ops/control/handle.h"

namespace lissom::ops {
namespace {

constexpr Resource::Kind kKind = Resource::Kind::kVariable;

// Old models name variables by plain numbers.
DataType HandleType(const Tensor& handle) {
  return handle.type == DataType::kInt32 ? DataType::kInt32 : DataType::kResource;
}

Result<Resource*> FindVariable(const NodeTensors& context, OpServices& services) {
  ResourceTable& resources = services.resources();
  int32_t id = *context.input(0).as<int32_t>();
  if (context.input(0).type == DataType::kInt32) {
    LISSOM_ASSIGN(id, resources.FindOrAdd({kKind, id, {}, {}}));
  }
  return resources.Get(id, kKind);
}

struct VarHandle : HandleOp {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(0, 0, 1));
    const auto& options = OptionsOf<schema::VarHandleOptions>(context.def());
    LISSOM_ASSIGN(params.resource,
                  context.services().resources().FindOrAdd(
                      {kKind, {}, AsText(options.container()), AsText(options.shared_name())}));
    return context.SetOutput(0, HandleType(context.output(0)), {});
  }
};

// Trusts a shape that the file declares in full, so that the ops after it have fixed shapes too.
struct ReadVariable {
  static constexpr TypeSet kTypes = {DataType::kResource, DataType::kInt32};
  static constexpr uint8_t kFlags = kStateful;

  struct Params {
    bool has_fixed_shape;
    LISSOM_FIELDS(has_fixed_shape)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_TRY(CheckScalar(context, 0, HandleType(context.input(0))));
    const TensorDef declared = context.graph_def().tensor(context.def().outputs()[0]);
    const bool has_rank = declared.shape().rank() > 0 || declared.raw().has_rank();
    params.has_fixed_shape = has_rank && declared.type() != DataType::kString &&
                             std::ranges::count(declared.shape_signature(), -1) == 0;
    if (params.has_fixed_shape) return context.SetOutput(0, declared.type(), declared.shape());
    context.DeferOutput(0);
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    LISSOM_ASSIGN(const Resource* variable, FindVariable(context, context.services()));
    LISSOM_ENSURE(variable->initialized, "variable '{}' is read before it is assigned",
                  variable->key.name);
    const Tensor& value = variable->values.view;
    Tensor& output = context.output(0);
    LISSOM_ENSURE(value.type == output.type, "variable '{}' holds {}, not {}", variable->key.name,
                  value.type, output.type);
    if (params.has_fixed_shape) {
      LISSOM_ENSURE(value.elements() == output.elements(),
                    "variable '{}' has shape {}, but the model declares {}", variable->key.name,
                    value.shape, output.shape);
    } else {
      LISSOM_TRY(context.services().AllocateOutput(0, value.shape, value.bytes));
    }
    CopyBytes(output.data, value.data, value.bytes);
    return OkStatus();
  }
};

struct AssignVariable {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = 1;
  static constexpr uint8_t kFlags = kStateful;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 0));
    LISSOM_TRY(CheckScalar(context, 0, HandleType(context.input(0))));
    if (!context.is_constant(0)) return OkStatus();
    // Takes the memory now, so that an inference need not.
    LISSOM_TRY(context.RequireValue(0));
    LISSOM_ASSIGN(Resource * variable, FindVariable(context, context.services()));
    if (variable->initialized) return OkStatus();
    const Tensor& value = context.input(1);
    return variable->values.Allocate(context.services().allocator(), value.type, value.shape,
                                     value.bytes);
  }

  static Status Run(const Params&, RunContext& context) {
    LISSOM_ASSIGN(Resource * variable, FindVariable(context, context.services()));
    LISSOM_TRY(variable->values.CopyFrom(context.services().allocator(), context.input(1)));
    variable->initialized = true;
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kVarHandle, VarHandle);
LISSOM_BUILTIN_OP(kReadVariable, ReadVariable);
LISSOM_BUILTIN_OP(kAssignVariable, AssignVariable);

}  // namespace lissom::ops
