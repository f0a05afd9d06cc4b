#map = affine_map<(d0) -> (d0 + 1)>
!pair = tuple<i32, tensor<?x0xbf16>>
#early = loc("model.py":3:7)
module @outer attributes {my.flag} {
  %a:2, %b = "my.source"(%late) <{kind = "a\22b\0A\C3\A9"}> {map = #map} : (i1) -> (!pair, tensor<*xui8>, complex<f64>) loc(#early)
  %late = "my.constants"() {array = array<f32: 1.500000e+00>, blob = dense_resource<weights> : tensor<2xi16>, empty = dense<> : tensor<0x3xf32>, gone = dense_resource<__elided__> : tensor<9xf32>, hex = dense<"0x0000803F00000040"> : tensor<2xf32>, list = [1, 2 : i8, @a::@"b c", unit], nan = 0x7FC00000 : f32, nested = dense<[[(1.0,2.0)], [(3.0,4.0)]]> : tensor<2x1xcomplex<f32>>, small = dense<0.5> : tensor<4xf8E4M3FN>, sparse = sparse<[[0, 1]], [7]> : tensor<2x2xi32>, "with space" = {inner = #other.thing<[1, "}"]>}} : () -> i1 loc(#after)
  "my.types"() ({
  ^bb0(%q: tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.5,0.25}>> loc("q"), %r: tensor<!tf_type.resource<tensor<?xf32>>>, %e: tensor<4xf32, "encoded">):
    "my.branch"(%a#1)[^end] : (tensor<*xui8>) -> () loc(callsite("f"("a.py":1:2) at fused[#early, unknown]))
  ^end:
    "my.end"() : () -> ()
  }, {
  }) : () -> ()
}
#after = loc("name"(#early))
{-#
  dialect_resources: {
    builtin: {
      weights: "0x0200000001000200"
    }
  }
#-}
