"""A program on which each rule of decompose-resource fires."""

from tests.rewrites.packs.bridge import one_op

VAR = "!tf_type.resource<tensor<4x2xf32>>"


def update(name, operands, attributes=""):
    """`v` is a variable, `g` a tensor of its shape, `s` a scalar, and a number a constant."""
    kinds = {"v": VAR, "g": "4x2xf32", "s": "f32"}
    return one_op(
        name, " ".join(kinds.get(o, f"{o}:f32") for o in operands.split()), "", attributes
    )


def both_ways(name, operands, flag):
    return [update(name, operands, f"{flag} = {value}") for value in ("false", "true")]


EXAMPLES = {
    "decompose-resource": [
        one_op("ResourceGather", f"{VAR} 3xi32", "3x2xf32"),
        one_op("ResourceGather", f"{VAR} 4x3xi64", "4x3xf32", "batch_dims = 1"),
        one_op("VariableShape", VAR, "2xi32"),
        one_op("ResourceScatterAdd", f"{VAR} 3xi32 3x2xf32", ""),
        one_op("ResourceScatterUpdate", f"{VAR} 3xi64 3x2xf32", ""),
        update("AssignAddVariableOp", "v g"),
        update("AssignSubVariableOp", "v g"),
        update("ResourceApplyGradientDescent", "v s g"),
        *both_ways("ResourceApplyMomentum", "v v s g s", "use_nesterov"),
        *both_ways("ResourceApplyKerasMomentum", "v v s g s", "use_nesterov"),
        update("ResourceApplyAdagrad", "v v s g"),
        update("ResourceApplyAdagradV2", "v v s s g"),
        update("ResourceApplyProximalAdagrad", "v v s s s g"),
        *both_ways("ResourceApplyAdam", "v v v 0.81 0.98 s s 0.99 s g", "use_nesterov"),
        update("ResourceApplyRMSProp", "v v v s s s s g"),
        update("ResourceApplyCenteredRMSProp", "v v v v s s s s g"),
        update("ResourceApplyFtrl", "v v v g 0.5 0.25 0.5 -2.0"),
        *both_ways("ResourceApplyFtrlV2", "v v v g 0.5 0.25 0.5 s -2.0", "multiply_linear_by_lr"),
    ]
}
