// The names that rules and op definitions take from MLIR's own .td files, which a TensorFlow
// checkout does not hold. Only what a rewrite needs is here. A file may define any of them anew.

// Predicates

class Pred;
class CPred<code text> : Pred { string predExpr = text; }
class CombinedPred<list<Pred> parts> : Pred { list<Pred> children = parts; }
class And<list<Pred> parts> : CombinedPred<parts>;
class Or<list<Pred> parts> : CombinedPred<parts>;
class Neg<Pred part> : CombinedPred<[part]>;
class SubstLeaves<string old, string new, Pred part> : CombinedPred<[part]> {
  string pattern = old;
  string replacement = new;
}
class Concat<string before, Pred part, string after> : CombinedPred<[part]> {
  string prefix = before;
  string suffix = after;
}
def TruePred : CPred<"true">;
def FalsePred : CPred<"false">;

class Constraint<Pred test, string text = ""> { Pred predicate = test; string summary = text; }
class TypeConstraint<Pred test, string text = "", string cpp = ""> : Constraint<test, text> {
  string cppType = cpp;
}
class AttrConstraint<Pred test, string text = ""> : Constraint<test, text>;
class Is<string cpp> : CPred<"isa<" # cpp # ">($_self)">;
class Asks<string call> : CPred<"$_self." # call>;

// Rules

class Pattern<dag source, list<dag> results, list<dag> tests = [], list<dag> after = [],
              dag benefit = (addBenefit 0)> {
  dag sourcePattern = source;
  list<dag> resultPatterns = results;
  list<dag> constraints = tests;
  list<dag> supplementalPatterns = after;
  dag benefitDelta = benefit;
}
class Pat<dag source, dag result, list<dag> tests = [], list<dag> after = [],
          dag benefit = (addBenefit 0)> : Pattern<source, [result], tests, after, benefit>;
class NativeCodeCall<string text, int count = 1> {
  string expression = text;
  int numReturns = count;
}
class NativeCodeCallVoid<string text> : NativeCodeCall<text, 0>;

foreach word = ["addBenefit", "either", "variadic", "replaceWithValue", "returnType", "location",
                "ins", "outs", "region", "successor"] in
  def word;
def ConstantLikeMatcher : NativeCodeCall<"matchPattern($_self, m_Constant(&$0))">;
def HasNoUseOf : Constraint<Asks<"use_empty()">, "has no use">;

// Types

class Type<Pred test, string text = "", string cpp = ""> : TypeConstraint<test, text, cpp>;
class TypeAlias<Type type, string text = ""> : Type<type.predicate, text>;
class DialectType<Dialect dialect, Pred test, string text = "", string cpp = ""> : Type<test, text>;
class BuildableType<code call> { string builderCall = call; }
class Variadic<Type type> : TypeConstraint<type.predicate, type.summary>;
class Optional<Type type> : TypeConstraint<type.predicate, type.summary>;
class AnyTypeOf<list<Type> types, string text = "", string cpp = "">
    : Type<Or<!foreach(t, types, t.predicate)>, text> {
  list<Type> allowedTypes = types;
}
class AllOfType<list<Type> types, string text = "", string cpp = "">
    : Type<And<!foreach(t, types, t.predicate)>, text>;
class ConfinedType<Type type, list<Pred> tests, string text = "", string cpp = "">
    : Type<And<[type.predicate] # tests>, text>;
class Spelled<string text> : Type<CPred<"irstep::isSpelled($_self, \"" # text # "\")">, text>,
                             BuildableType<"irstep::scalarType(\"" # text # "\")">;

class I<int width> : Spelled<"i" # width>;
class SI<int width> : Spelled<"si" # width>;
class UI<int width> : Spelled<"ui" # width>;
class F<int width> : Spelled<"f" # width>;
class AnyI<int width> : Type<Asks<"isInteger(" # width # ")">>;
foreach width = [1, 2, 4, 8, 16, 32, 64, 128] in {
  def I#width : I<width>;
  def SI#width : SI<width>;
  def UI#width : UI<width>;
  def AnyI#width : AnyI<width>;
}
foreach kind = ["16", "32", "64", "80", "128", "4E2M1FN", "6E2M3FN", "6E3M2FN", "8E3M4", "8E4M3",
                "8E4M3FN", "8E4M3FNUZ", "8E4M3B11FNUZ", "8E5M2", "8E5M2FNUZ", "8E8M0FNU"] in
  def F#kind : Spelled<"f" # kind>;
def BF16 : Spelled<"bf16">;
def Index : Spelled<"index">;
def NoneType : Spelled<"none">;
class SignlessIntOfWidths<list<int> widths> : AnyTypeOf<!foreach(w, widths, I<w>)>;
class SignedIntOfWidths<list<int> widths> : AnyTypeOf<!foreach(w, widths, SI<w>)>;
class UnsignedIntOfWidths<list<int> widths> : AnyTypeOf<!foreach(w, widths, UI<w>)>;
class FloatOfWidths<list<int> widths> : AnyTypeOf<!foreach(w, widths, F<w>)>;

def AnyType : Type<TruePred>;
def AnyInteger : Type<Is<"IntegerType">>;
def AnySignlessInteger : Type<Asks<"isSignlessInteger()">>;
def AnySignedInteger : Type<Asks<"isSignedInteger()">>;
def AnyUnsignedInteger : Type<Asks<"isUnsignedInteger()">>;
def AnyFloat : Type<Is<"FloatType">>;
def AnyComplex : Type<Is<"ComplexType">>;
def AnyTuple : Type<Is<"TupleType">>;
def FunctionType : Type<Is<"FunctionType">>;
def AnyMemRef : Type<Is<"MemRefType">>;
def AnyRankedOrUnrankedMemRef : Type<Is<"BaseMemRefType">>;
def quant_QuantizedType : Type<Is<"QuantizedType">>;

class Holding<Pred container, list<Type> types> : And<[
    container, SubstLeaves<"$_self", "$_self.getElementType()", AnyTypeOf<types>.predicate>]>;
def IsShapedTypePred : Is<"ShapedType">;
def IsTensorTypePred : Is<"TensorType">;
def IsRankedTensorTypePred : Is<"RankedTensorType">;
def IsUnrankedTensorTypePred : Is<"UnrankedTensorType">;
def HasRankPred : Is<"RankedTensorType">;
def HasStaticShapePred : Asks<"hasStaticShape()">;
class HasAnyRankOfPred<list<int> ranks>
    : And<[HasRankPred, Or<!foreach(rank, ranks, Asks<"getRank() == " # rank>)>]>;
class HasRankGreaterOrEqualPred<int rank> : And<[HasRankPred, Asks<"getRank() >= " # rank>]>;

class Complex<Type type> : Type<Holding<AnyComplex.predicate, [type]>>;
class TensorOf<list<Type> types, list<Pred> tests = [], string text = "">
    : Type<And<[Holding<IsTensorTypePred, types>] # tests>, text>;
class RankedTensorOf<list<Type> types, list<Pred> tests = [], string text = "">
    : TensorOf<types, [HasRankPred] # tests, text>;
class UnrankedTensorOf<list<Type> types, list<Pred> tests = [], string text = "">
    : TensorOf<types, [IsUnrankedTensorTypePred] # tests, text>;
class StaticShapeTensorOf<list<Type> types> : TensorOf<types, [HasStaticShapePred]>;
class TensorRankOf<list<Type> types, list<int> ranks> : TensorOf<types, [HasAnyRankOfPred<ranks>]>;
class 0DTensorOf<list<Type> types> : TensorRankOf<types, [0]>;
class 1DTensorOf<list<Type> types> : TensorRankOf<types, [1]>;
class 2DTensorOf<list<Type> types> : TensorRankOf<types, [2]>;
class 3DTensorOf<list<Type> types> : TensorRankOf<types, [3]>;
class 4DTensorOf<list<Type> types> : TensorRankOf<types, [4]>;
class MemRefOf<list<Type> types> : Type<Holding<AnyMemRef.predicate, types>>;
class NestedTupleOf<list<Type> types> : Type<CPred<"NestedTupleOf($_self)">>;
class MixedContainerType<Type type, Pred container, code elements, string text>
    : Type<CPred<"MixedContainerType($_self)">, text>;
def AnyTensor : Type<IsTensorTypePred>;
def AnyRankedTensor : Type<HasRankPred>;
def AnyUnrankedTensor : Type<IsUnrankedTensorTypePred>;
def AnyStaticShapeTensor : StaticShapeTensorOf<[AnyType]>;
foreach type = [I1, I8, I16, I32, I64, Index, BF16, F16, F32, F64] in
  def type#Tensor : TensorOf<[type]>;

// Attributes. `constBuilderCall` makes one from the C++ text `$0`.

class Attr<Pred test, string text = ""> : AttrConstraint<test, text> {
  code storageType = ?;
  code returnType = ?;
  code convertFromStorage = ?;
  code constBuilderCall = ?;
  string defaultValue = ?;
  bit isOptional = 0;
}
class Built<Pred test, code call, string text = ""> : Attr<test, text> {
  let constBuilderCall = call;
}
class Like<Attr attr, Pred test> : Built<test, attr.constBuilderCall, attr.summary>;
class OptionalAttr<Attr attr> : Like<attr, attr.predicate> { let isOptional = 1; }
class DefaultValuedAttr<Attr attr, string value> : Like<attr, attr.predicate> {
  let defaultValue = value;
}
class DefaultValuedOptionalAttr<Attr attr, string value> : DefaultValuedAttr<attr, value>;
class DefaultValuedStrAttr<Attr attr, string value> : DefaultValuedAttr<attr, "\"" # value # "\"">;
class DefaultValuedOptionalStrAttr<Attr attr, string value> : DefaultValuedStrAttr<attr, value>;
class ConfinedAttr<Attr attr, list<AttrConstraint> limits>
    : Like<attr, And<[attr.predicate] # !foreach(limit, limits, limit.predicate)>> {
  let defaultValue = attr.defaultValue;
  let isOptional = attr.isOptional;
}
class AnyAttrOf<list<Attr> attrs, string text = "", string cpp = "", string from = "">
    : Attr<Or<!foreach(attr, attrs, attr.predicate)>, text>;
class AllAttrOf<list<AttrConstraint> attrs>
    : AttrConstraint<And<!foreach(attr, attrs, attr.predicate)>>;
class DerivedAttr<code type, code body, code convert = ""> : Attr<TruePred>;
class DerivedTypeAttr<code body> : DerivedAttr<"Type", body>;

class ConstantAttr<Attr attribute, string text> : AttrConstraint<
    CPred<"$_self == " # !subst("$0", text, attribute.constBuilderCall)>> {
  Attr attr = attribute;
  string value = text;
}
class ConstantStrAttr<Attr attribute, string text> : ConstantAttr<attribute, "\"" # text # "\"">;
class ConstF32Attr<string text> : ConstantAttr<F32Attr, text>;
def ConstBoolAttrFalse : ConstantAttr<BoolAttr, "false">;
def ConstBoolAttrTrue : ConstantAttr<BoolAttr, "true">;
def ConstUnitAttr : ConstantAttr<UnitAttr, "true">;

def AnyAttr : Built<TruePred, "$0">;
def BoolAttr : Built<Is<"BoolAttr">, "$_builder.getBoolAttr($0)">;
def UnitAttr : Built<Is<"UnitAttr">, "($0 ? $_builder.getUnitAttr() : nullptr)"> {
  let isOptional = 1;
}
class Number<string cpp, Type type> : Built<
    And<[Is<cpp>, SubstLeaves<"$_self", "$_self.getType()", type.predicate>]>,
    cpp # "::get(" # type.builderCall # ", $0)">;
foreach type = [I1, I8, I16, I32, I64, SI8, SI16, SI32, SI64, UI8, UI16, UI32, UI64, Index] in
  def type#Attr : Number<"IntegerAttr", type>;
foreach type = [BF16, F16, F32, F64] in
  def type#Attr : Number<"FloatAttr", type>;
def APIntAttr : Attr<Is<"IntegerAttr">>;
def TypedAttrInterface : Attr<Is<"TypedAttr">>;
class StringBasedAttr<Pred test, string text> : Built<test, "$_builder.getStringAttr($0)", text>;
def StrAttr : StringBasedAttr<Is<"StringAttr">, "">;
def SymbolNameAttr : StringBasedAttr<Is<"StringAttr">, "">;
def SymbolRefAttr : Built<Is<"SymbolRefAttr">, "SymbolRefAttr::get($0)">;
def FlatSymbolRefAttr : Built<Is<"FlatSymbolRefAttr">, "SymbolRefAttr::get($0)">;
def DictionaryAttr : Built<Is<"DictionaryAttr">, "$_builder.getDictionaryAttr($0)">;
class TypeAttrBase<string cpp, string text, Pred test = TruePred> : Built<And<[
    Is<"TypeAttr">, SubstLeaves<"$_self", "$_self.getValue()", And<[Is<cpp>, test]>>]>,
    "TypeAttr::get($0)", text>;
class TypeAttrOf<Type type> : TypeAttrBase<"Type", "", type.predicate>;
def TypeAttr : TypeAttrBase<"Type", "">;

class ArrayAttrBase<Pred test, string text> : Built<test, "$_builder.getArrayAttr($0)", text>;
class TypedArrayAttrBase<Attr item, string text> : ArrayAttrBase<And<[Is<"ArrayAttr">, Concat<
    "all_of($_self, [](Attribute item) { return ", SubstLeaves<"$_self", "item", item.predicate>,
    "; })">]>, text>;
def ArrayAttr : ArrayAttrBase<Is<"ArrayAttr">, "">;
foreach kind = ["Bool", "I32", "I64", "F32", "F64", "Str", "Type"] in
  def kind#ArrayAttr : TypedArrayAttrBase<!cast<Attr>(kind # "Attr"), ""> {
    let constBuilderCall = "$_builder.get" # kind # "ArrayAttr($0)";
  }
def DictArrayAttr : TypedArrayAttrBase<DictionaryAttr, "">;
def SymbolRefArrayAttr : TypedArrayAttrBase<SymbolRefAttr, "">;
def FlatSymbolRefArrayAttr : TypedArrayAttrBase<FlatSymbolRefAttr, "">;
foreach cpp = ["DenseBoolArrayAttr", "DenseI32ArrayAttr", "DenseI64ArrayAttr"] in
  def cpp : Built<Is<cpp>, "$_builder.get" # cpp # "($0)">;

class ElementsAttrBase<Pred test, string text> : Attr<test, text>;
class Dense<Type type, string shape, Pred test = TruePred> : ElementsAttrBase<
    And<[Holding<Is<"DenseElementsAttr">, [type]>, test]>, ""> {
  let constBuilderCall = "DenseElementsAttr::get(RankedTensorType::get({" # shape # "}, "
      # type.builderCall # "), $0)";
}
class Shaped<Type type, string shape> : Dense<type, shape, Asks<"getShape() == {" # shape # "}">>;
class SignlessIntElementsAttr<int width> : Dense<I<width>, "">;
class FloatElementsAttr<int width> : Dense<F<width>, "">;
class RankedSignlessIntElementsAttr<int width, list<int> dims>
    : Shaped<I<width>, !interleave(dims, ", ")>;
class RankedFloatElementsAttr<int width, list<int> dims> : Shaped<F<width>, !interleave(dims, ", ")>;
class RankedI32ElementsAttr<list<int> dims> : RankedSignlessIntElementsAttr<32, dims>;
class RankedI64ElementsAttr<list<int> dims> : RankedSignlessIntElementsAttr<64, dims>;
class RankedF32ElementsAttr<list<int> dims> : RankedFloatElementsAttr<32, dims>;
class RankedF64ElementsAttr<list<int> dims> : RankedFloatElementsAttr<64, dims>;
def ElementsAttr : ElementsAttrBase<Is<"ElementsAttr">, "">;
def AnyIntElementsAttr : ElementsAttrBase<Is<"DenseIntElementsAttr">, "">;
foreach type = [I32, I64, Index, F64] in
  def type#ElementsAttr : Dense<type, "">;

class IntMinValue<int least> : AttrConstraint<Asks<"getInt() >= " # least>>;
class IntMaxValue<int most> : AttrConstraint<Asks<"getInt() <= " # most>>;
class IntNEQValue<int other> : AttrConstraint<Asks<"getInt() != " # other>>;
def IntNonNegative : IntMinValue<0>;
def IntPositive : IntMinValue<1>;
class ArrayMinCount<int least> : AttrConstraint<Asks<"size() >= " # least>>;
class ArrayMaxCount<int most> : AttrConstraint<Asks<"size() <= " # most>>;
class ArrayCount<int count> : AttrConstraint<Asks<"size() == " # count>>;
def IsNullAttr : AttrConstraint<CPred<"!$_self">>;

// Enums, and a dialect's own attributes and types

class EnumCase<Attr attr, string word, int number> : ConstantAttr<attr, !cast<string>(number)> {
  string symbol = word;
}
class I32EnumAttrCase<string word, int number, string text = word> : EnumCase<I32Attr, word, number> {
  string str = text;
}
class I64EnumAttrCase<string word, int number, string text = word> : EnumCase<I64Attr, word, number> {
  string str = text;
}
class EnumInfo;
class EnumAttrInfo<string cpp, list<EnumCase> cases, Attr attr> : EnumInfo, Built<attr.predicate, !subst(
    "$0", !foldl("0", cases, rest, c, "$0 == \"" # c.str # "\" ? " # c.value # " : " # rest),
    attr.constBuilderCall)> {
  string className = cpp;
  string cppNamespace = "";
  list<EnumCase> enumerants = cases;
}
class I32EnumAttr<string cpp, string text, list<EnumCase> cases> : EnumAttrInfo<cpp, cases, I32Attr>;
class I64EnumAttr<string cpp, string text, list<EnumCase> cases> : EnumAttrInfo<cpp, cases, I64Attr>;
class AttrDef<Dialect owner, string cpp, list<Trait> marks = [], string base = ""> : Attr<?> {
  Dialect dialect = owner;
  string cppClassName = cpp # "Attr";
  string mnemonic = "";
  string assemblyFormat = ?;
  let predicate = CPred<"irstep::isOwn($_self, \"" # dialect.name # "\", \"" # mnemonic # "\")">;
}
class EnumAttr<Dialect dialect, EnumAttrInfo info, string word = "", list<Trait> marks = []>
    : AttrDef<dialect, info.className> {
  let mnemonic = word;
  let assemblyFormat = "$value";
  let constBuilderCall = "irstep::enumAttr(\"" # dialect.name # "\", \"" # mnemonic # "\", "
      # !ge(!find(assemblyFormat, "<"), 0) # ", $0)";
}
class ConstantEnumCase<Attr attribute, string word> : ConstantStrAttr<attribute, word>;
class TypeDef<Dialect owner, string cpp, list<Trait> marks = [], string base = ""> : Type<?> {
  Dialect dialect = owner;
  string cppClassName = cpp # "Type";
  string mnemonic = "";
  let predicate = CPred<"irstep::isOwn($_self, \"" # dialect.name # "\", \"" # mnemonic # "\")">;
}

// Ops. Of their traits, only the names matter.

class Dialect { string name = ?; string cppNamespace = name; }
class Op<Dialect dialect, string mnemonic, list<Trait> marks = []> {
  Dialect opDialect = dialect;
  string opName = mnemonic;
  dag arguments = (ins);
  dag results = (outs);
  list<Trait> traits = marks;
}
class OpBuilder<dag parameters, code body = "">;
class CppDeprecated<string reason>;
class Arguments<dag given> { dag arguments = given; }
class Results<dag given> { dag results = given; }
class OpVariable<Constraint limit, list<Trait> effects> {
  Constraint constraint = limit;
  list<Trait> decorators = effects;
}
class Arg<Constraint limit, string text = "", list<Trait> effects = []> : OpVariable<limit, effects>;
class Res<Constraint limit, string text = "", list<Trait> effects = []> : OpVariable<limit, effects>;

class Trait;
class TraitList<list<Trait> marks> : Trait { list<Trait> traits = marks; }
class NativeOpTrait<string cpp, list<Trait> marks = []> : Trait;
class GenInternalOpTrait<string property, list<Trait> marks = []> : Trait;
class PredOpTrait<string text, Pred test, list<Trait> marks = []> : Trait;
class OpInterface<string cpp, list<Trait> bases = []> : Trait;
class DeclareOpInterfaceMethods<Trait interface, list<string> methods = []> : Trait;
class MemoryEffects<list<Trait> all = []> : Trait { list<Trait> effects = all; }
def NoMemoryEffect : MemoryEffects;
def Pure : TraitList<[NoMemoryEffect]>;
class Resource<string name>;
def DefaultResource : Resource<"">;
class MemRead<Resource on, int stage = 0, EffectRange range = ?>;
def MemRead : MemRead<DefaultResource>;
class MemWrite<Resource on, int stage = 0, EffectRange range = ?>;
def MemWrite : MemWrite<DefaultResource>;
class MemAlloc<Resource on, int stage = 0, EffectRange range = ?>;
def MemAlloc : MemAlloc<DefaultResource>;
class MemFree<Resource on, int stage = 0, EffectRange range = ?>;
def MemFree : MemFree<DefaultResource>;
class AllTypesMatch<list<string> names> : Trait { list<string> values = names; }
class AllShapesMatch<list<string> names> : Trait;
class AllRanksMatch<list<string> names> : Trait;
class AllElementTypesMatch<list<string> names> : Trait;
class SingleBlockImplicitTerminator<string op> : Trait;
class HasParent<string op> : Trait;
foreach word = [
    "AttrSizedOperandSegments", "AttrSizedResultSegments", "Commutative",
    "ConditionallySpeculatable", "ConstantLike", "Elementwise", "FirstAttrDerivedResultType",
    "Idempotent", "InferShapedTypeOpInterface", "InferTypeOpInterface", "Involution",
    "IsolatedFromAbove", "MemoryEffectsOpInterface", "RecursiveMemoryEffects",
    "RecursivelySpeculatable", "ResultsBroadcastableShape", "SameOperandsAndResultElementType",
    "SameOperandsAndResultShape", "SameOperandsAndResultType", "SameOperandsElementType",
    "SameOperandsShape", "SameTypeOperands", "SameVariadicOperandSize", "SameVariadicResultSize",
    "SingleBlock", "Terminator"] in
  def word : Trait;
def InferTensorType : TraitList<[]>;
def InferTensorTypeWithReify : TraitList<[]>;
