// Rules for `irstep demo tablegen`. With no includes, the ops come from irstep's own signatures.

def HasOneUse : Constraint<CPred<"$0.hasOneUse()">>;
class AllAre<string value> : Constraint<CPred<"FloatValueEquals($0, " # value # ")">>;

// max(x, 0) is a ReLU, whichever side the zero is on.
def MaximumToRelu : Pat<
  (TFL_MaximumOp (either $x, (Arith_ConstantOp $zero))),
  (TFL_ReluOp $x),
  [(AllAre<"0"> $zero)]>;

def ReluToRelu6 : Pat<
  (TFL_MinimumOp (TFL_ReluOp $x), (Arith_ConstantOp $six)),
  (TFL_Relu6Op $x),
  [(AllAre<"6"> $six)]>;

multiclass FuseInto<Op Binary> {
  def Relu6 : Pat<
    (TFL_Relu6Op (Binary:$sum $a, $b, TFL_AF_None)),
    (Binary $a, $b, TFL_AF_Relu6),
    [(HasOneUse $sum)]>;
}
defm FuseAdd : FuseInto<TFL_AddOp>;
defm FuseMul : FuseInto<TFL_MulOp>;

// irstep has no IsNeverNegative, so this rule is blocked until you assume or supply it.
def NeverNegative : Constraint<CPred<"IsNeverNegative($0)">>;
def DropAbs : Pat<(TFL_AbsOp $x), (replaceWithValue $x), [(NeverNegative $x)]>;
