// Each record's `v` is compared with what test_language.py expects, and with mlir-tblgen.
#ifndef GUARD
#define GUARD
/* A comment /* nests */ and may hold "quotes */
class I<int x> { int v = x; }
class S<string x> { string v = x; }
class L<list<int> x> { list<int> v = x; }
class D<dag x> { dag v = x; }
def op;
def other;

#ifdef GUARD
def Taken : I<1>;
#ifdef ABSENT
this is never parsed
#else
def Nested : I<0x10>;
#endif
#else
def Taken : I<2>;
#endif

class Base<int a, int b = !mul(a, 2)> { int first = a; int v = !add(first, b); }
def Default : Base<1>;
def ByName : Base<1, b = 5>;
def LateBinding : Base<1> { let first = 10; }
let first = 20 in { def Around : Base<1>; def Inside : Base<1> { let first = 30; } }
class Derived : Base<2> { let first = 0; }
def Inherited : Derived;
def Member : I<Base<3>.v>;
def 2Digits : S<"a" "b\t" # 1 # op # [{ "c" }]>;

defvar limit = 3;
foreach i = 1...limit in if !ne(i, 2) then def Loop#i : I<i>; else def Skipped : I<i>;
foreach i = {5-6} in { defvar twice = !shl(i, 1); def Twice#i : I<twice>; }
multiclass Pair<int n> { def _a : I<n>; def Pre#NAME : I<!sub(0, n)>; }
multiclass Outer<int n> : Pair<n> { defm _in : Pair<!add(n, 1)>; }
defm M : Outer<4>;
defset list<I> both = { def One : I<1>; def Two : I<2>; }
def Set : L<!foreach(r, both, r.v)>;

defvar tens = [10, 11, 12, 13];
def Slices : L<!listconcat(tens[3...2, 0], [tens[1]]) # [8]>;
def Fold : I<!foldl(0, !filter(n, !range(10), !eq(!and(n, 1), 1)), sum, n, !add(sum, n))>;
def Lists : L<!listconcat(!tail([1, 2]), !listsplat(7, 2), !listremove([3, 4], [4]),
                          !listflatten([[5], [6]]), [!head([9]), !size("abc"), !empty([1])])>;
def Numbers : L<[!div(-7, 2), !sra(-8, 1), !srl(-1, 60), !xor(5, 1), !or(4, 1), !logtwo(9),
                 !not(0), !lt("a", "b"), !ge(1, 2), !find("abcb", "b", 2), !cast<int>({1, 0})]>;
def Strings : S<!strconcat(!toupper(!substr("hello", 1, 3)), !subst("x", "y", "axb"),
                           !interleave([1, 2], "-"), !cast<string>(op), !tolower("Q"))>;
def Choices : S<!cond(!isa<S>(One) : "no", !exists<I>("Two") : !if(0, "no", "yes"), true : "no")>;
def Cast : I<!cast<I>("T" # "wo").v>;
def Joined : D<!con((op 1:$a), (op $b, (other 2)))>;
def Edited : D<!setdagarg(!setdagop(!dag(op, [1, 2], ["a", "b"]), other), "b", 9)>;
def Asked : S<!getdagname((op 1:$a), 0) # !getdagarg<string>((op "z":$k), "k")>;
def Mapped : D<!foreach(x, (op op, (op other)), !subst(op, other, x))>;
assert !eq(limit, 3), "the limit changed";
#endif
