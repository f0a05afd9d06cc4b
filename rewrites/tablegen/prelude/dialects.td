// The few names besides ops that a rule takes from the tf, tfl and HLO dialects, for a snippet
// with no includes, and for a checkout that does not hold StableHLO.

foreach pair = [["None", "NONE"], ["Relu", "RELU"], ["Relu1", "RELU_N1_TO_1"], ["Relu6", "RELU6"],
                ["Tanh", "TANH"]] in
  def TFL_AF_#pair[0] : ConstantStrAttr<StrAttr, pair[1]>;
def TFL_PAD_Same : ConstantStrAttr<StrAttr, "SAME">;
def TFL_PAD_Valid : ConstantStrAttr<StrAttr, "VALID">;
def TFL_FCWO_Default : ConstantStrAttr<StrAttr, "DEFAULT">;

def TF_ConvnetDataFormatAttr : StringBasedAttr<Is<"StringAttr">, "">;
def TF_Tensor : TypeAlias<AnyTensor>;
def TF_BoolTensor : TensorOf<[I1]>;
def TF_IntTensor : TensorOf<[HLO_Int]>;
def TF_FloatTensor : TensorOf<[AnyFloat]>;
def TF_ComplexTensor : TensorOf<[AnyComplex]>;
def TF_NumberTensor : TensorOf<[HLO_Int, AnyFloat, AnyComplex]>;

def HLO_Pred : TypeAlias<I1>;
def HLO_SInt : SignlessIntOfWidths<[2, 4, 8, 16, 32, 64]>;
def HLO_UInt : UnsignedIntOfWidths<[2, 4, 8, 16, 32, 64]>;
def HLO_Int : AnyTypeOf<[HLO_SInt, HLO_UInt]>;
def HLO_Float : TypeAlias<AnyFloat>;
def HLO_Complex : Complex<AnyTypeOf<[F32, F64]>>;
def HLO_QuantizedInt : Type<Is<"UniformQuantizedType">>;
def HLO_PerAxisQuantizedInt : Type<Is<"UniformQuantizedPerAxisType">>;
defvar HLO_Elements = [HLO_Float, HLO_Pred, HLO_Int, HLO_Complex, HLO_QuantizedInt];
def HLO_Tensor : RankedTensorOf<HLO_Elements>;
defvar HLO_AllElements = HLO_Elements # [HLO_PerAxisQuantizedInt];
def HLO_AnyTensor : TensorOf<HLO_AllElements>;
def HLO_TensorOrPerAxisQuantizedTensor : RankedTensorOf<HLO_AllElements>;
def HLO_PredIntFpOrQuantizedTensor : RankedTensorOf<!listremove(HLO_Elements, [HLO_Complex])>;
def HLO_PredOrIntTensor : RankedTensorOf<[HLO_Pred, HLO_Int]>;
def HLO_FpOrComplexTensor : RankedTensorOf<[HLO_Float, HLO_Complex]>;
def HLO_StaticShapeTensor : StaticShapeTensorOf<HLO_Elements>;
def HLO_PredTensor : RankedTensorOf<[HLO_Pred]>;
def HLO_IntTensor : RankedTensorOf<[HLO_Int]>;
def HLO_FpTensor : RankedTensorOf<[HLO_Float]>;
def HLO_ComplexTensor : RankedTensorOf<[HLO_Complex]>;

foreach prefix = ["StableHLO", "CHLO", "MHLO"] in {
  def prefix#_Dialect : Dialect { let name = !tolower(prefix); }
  def !toupper(prefix)#_DEFAULT_COMPARISON_TYPE : NativeCodeCall<"nullptr">;
  foreach pair = [["ComparisonDirection", "comparison_direction"], ["FftType", "fft_type"],
                  ["ComparisonType", "comparison_type"], ["Precision", "precision"],
                  ["RngDistribution", "rng_distribution"], ["Transpose", "transpose"]] in
    def prefix#_#pair[0]#Attr : EnumAttr<!cast<Dialect>(prefix # "_Dialect"), ?, pair[1]>;
}
def StableHLO_ResultAccuracyAttr : AttrDef<StableHLO_Dialect, "ResultAccuracy"> {
  let mnemonic = "result_accuracy";
  let constBuilderCall = "stablehlo::ResultAccuracyAttr::get(0.0, 0.0, 0, $0)";
}
