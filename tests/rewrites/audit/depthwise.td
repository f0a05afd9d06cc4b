// A multiplication folded into a depthwise convolution, and four ways to get that wrong.

def PerChannel : Constraint<CPred<
  "$1.getType().getRank() == 1 && $1.getType().getDimSize(0) == $0.getType().getDimSize(3)">>;
def OneUse : Constraint<CPred<"$0.hasOneUse()">>;

defvar Scaled = (TFL_MulOp
  (TFL_DepthwiseConv2DOp:$y $x, (Arith_ConstantOp:$w $_), (Arith_ConstantOp:$b $_), $dh, $dw,
                            TFL_AF_None, $padding, $sh, $sw, $depth),
  (Arith_ConstantOp:$c $_), $activation);
defvar Weights = (TFL_MulOp $w, $c, TFL_AF_None);
defvar Bias = (TFL_MulOp $b, $c, TFL_AF_None);
defvar Guards = [(PerChannel $w, $c), (OneUse $y)];

def Right : Pat<Scaled,
  (TFL_DepthwiseConv2DOp $x, Weights, Bias, $dh, $dw, $activation, $padding, $sh, $sw, $depth),
  Guards>;
def BiasNotScaled : Pat<Scaled,
  (TFL_DepthwiseConv2DOp $x, Weights, $b, $dh, $dw, $activation, $padding, $sh, $sw, $depth),
  Guards>;
def StridesSwapped : Pat<Scaled,
  (TFL_DepthwiseConv2DOp $x, Weights, Bias, $dh, $dw, $activation, $padding, $sw, $sh, $depth),
  Guards>;
def ActivationDropped : Pat<Scaled,
  (TFL_DepthwiseConv2DOp $x, Weights, Bias, $dh, $dw, TFL_AF_None, $padding, $sh, $sw, $depth),
  Guards>;
def GuardRemoved : Pat<Scaled,
  (TFL_DepthwiseConv2DOp $x, Weights, Bias, $dh, $dw, $activation, $padding, $sh, $sw, $depth),
  [(OneUse $y)]>;
