"""The regular forms of StableHLO, mhlo and chlo, and of StableHLO's `check` ops."""

from __future__ import annotations

from .clauses import Clause
from .codecs import Codec, Each, OneOf, Stripped
from .form import Form, named, register
from .format import FirstFit, Format, generic_tail, short_or_signature
from .hlo_clauses import (
    ConvolutionDimensions,
    DotDimensions,
    FloatFormat,
    SliceRanges,
    WindowClause,
)

_UNARY = """abs cbrt ceil convert cosine count_leading_zeros exponential exponential_minus_one
    floor imag log log_plus_one logistic negate not popcnt real round_nearest_afz
    round_nearest_even rsqrt sign sine sqrt tan tanh uniform_dequantize uniform_quantize"""
_MHLO_UNARY = "acos acosh asin asinh atanh copy cosh erf sinh"
_BINARY = """add and atan2 divide maximum minimum multiply or power remainder shift_left
    shift_right_arithmetic shift_right_logical subtract xor"""
_CHLO_UNARY = """_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma
    erf erf_inv erfc is_inf is_neg_inf is_pos_inf lgamma sinh square tan"""
_ENUMS = {
    "comparison_direction": "EQ NE GE GT LE LT",
    "comparison_type": "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED",
    "fft_type": "FFT IFFT RFFT IRFFT",
    "precision": "DEFAULT HIGH HIGHEST PACKED_NIBBLE",
    "rng_algorithm": "DEFAULT THREE_FRY PHILOX",
    "rng_distribution": "UNIFORM NORMAL",
}

# What comes before `attr-dict : signature`.
_SHARED_HEADS = {
    "bitcast_convert is_finite reshape": " %x",
    "dynamic_reshape": " %x, %shape",
    "dynamic_pad dynamic_update_slice real_dynamic_slice": " %operands*",
    "get_tuple_element": " %x[$index:i32]",
    "compare": " $comparison_direction:comparison_direction, %x, %y"
    "(?, $compare_type:comparison_type?)",
    "composite": " $name:string %operands*",
    "custom_call": " $call_target_name:name(%operands*)",
    "convolution": "(%x, %kernel) dim_numbers = $dimension_numbers:convolution, window = {&window}",
}
_HEADS = {
    "mhlo": {"add_dependency": " %x, %token", "bitcast": " %x"},
    "stablehlo": {
        "broadcast": " %x, sizes = $broadcast_sizes:i64s",
        "broadcast_in_dim": " %x, dims = $broadcast_dimensions:i64s",
        "concatenate": " %operands*, dim = $dimension:i64",
        "dot": " %x, %y(?, precision = $precision_config:precisions?)",
        "dot_general": " %x, %y, $dot_dimension_numbers:dot"
        "(?, precision = $precision_config:precisions?)(?, algorithm = $algorithm:algorithm?)",
        "dynamic_broadcast_in_dim": " %x, %shape, dims = $broadcast_dimensions:i64s",
        "dynamic_iota": " %shape, dim = $iota_dimension:i64",
        "dynamic_slice": " %operands*, sizes = $slice_sizes:i64s",
        "einsum": " %x, %y, config = $einsum_config:string",
        "fft": " %x, type = $fft_type:fft_type, length = $fft_length:i64s",
        "get_dimension_size": " %x, dim = $dimension:i64",
        "pad": " %x, %padding, low = $edge_padding_low:i64s, high = $edge_padding_high:i64s,"
        " interior = $interior_padding:i64s",
        "rng": " %a, %b, %shape, distribution = $rng_distribution:rng_distribution",
        "rng_bit_generator": " %state, algorithm = $rng_algorithm:rng_algorithm",
        "set_dimension_size": " %x, %size, dim = $dimension:i64",
        "slice": " %x &ranges",
        "transpose": " %x, dims = $permutation:i64s",
        "unary_einsum": " %x, config = $einsum_config:string",
    },
}
_INHERENT = {
    "composite": "composite_attributes decomposition version",
    "convolution": "batch_group_count feature_group_count precision_config",
    "custom_call": """api_version backend_config called_computations custom_call_schedule
        has_side_effect operand_layouts output_operand_aliases result_layouts result_tilings""",
    "dynamic_broadcast_in_dim": "known_expanding_dimensions known_nonexpanding_dimensions",
}


def _forms_of(dialect: str) -> dict[str, Form]:
    enums = {kind: OneOf.of_dialect(dialect, kind, words) for kind, words in _ENUMS.items()}
    using: dict[str, Codec | Clause] = {
        **enums,
        "precisions": Each(enums["precision"]),
        "algorithm": Stripped(f"#{dialect}.dot_algorithm"),
        "convolution": ConvolutionDimensions(dialect),
        "dot": DotDimensions(),
        "ranges": SliceRanges(),
        "window": WindowClause(dense=dialect == "mhlo"),
    }
    forms: dict[str, Form] = {
        words: Format(f"{head} attr-dict : signature", "", _INHERENT.get(words, ""), using)
        for words, head in (_SHARED_HEADS | _HEADS[dialect]).items()
    }
    unary = f"{_UNARY} {_MHLO_UNARY}" if dialect == "mhlo" else _UNARY
    return forms | {
        unary: short_or_signature(" %x:t", inherent="result_accuracy cross_program_prefetch_index"),
        _BINARY: short_or_signature(" %x:t, %y:t"),
        "after_all": short_or_signature(" %tokens*:t"),
        "clamp": short_or_signature(" %low:t, %x:t, %high:t"),
        "complex": short_or_signature(" %real:part(t), %imaginary:part(t)"),
        "constant": FirstFit(Format(" attr-dict $value:typed", "value"), generic_tail("value")),
        "create_token partition_id replica_id": Format(" attr-dict : !t", "t"),
        "optimization_barrier": FirstFit(
            Format(" attr-dict()"), Format(" attr-dict %operands*:ts : !ts*", "ts")
        ),
        "reduce_precision": short_or_signature(
            " %x:t, format = &format", using={"format": FloatFormat()}
        ),
        "return": Format(" %operands*:ts attr-dict(? : !ts*?)"),
        "select": short_or_signature(" %condition:c, %x:t, %y:t", "!c, !t"),
        "tuple": Format(" %operands*:members(t) attr-dict : !t", "t"),
    }


_PAIR = " attr-dict : !t -> (!values, !indices)"
_OTHERS: dict[str, dict[str, Form]] = {
    "stablehlo": {
        "cholesky": short_or_signature(" %x:t(?, lower = $lower:bool?)"),
        "iota": Format(" dim = $iota_dimension:i64 attr-dict : !t", "t"),
        "reverse": short_or_signature(" %x:t, dims = $dimensions:i64s"),
    },
    "mhlo": {
        "minimum_broadcast_shapes": Format(" %shapes*:ts attr-dict : !ts* -> !rs*", "rs"),
        "topk": Format(f"(%x:t, k = $k:i64(?, largest = $largest:bool?)){_PAIR}", "values indices"),
        "trace": Format(" %x:t, $tag:string attr-dict : !t"),
        "xla.rng_get_and_update_state": Format(" attr-dict", "rng_state", "delta"),
    },
    "chlo": {
        _CHLO_UNARY: Format(" %x:t attr-dict : !t -> !r", "r"),
        "mulhi next_after polygamma zeta": Format(" %x:t, %y:u attr-dict : !t, !u -> !r", "r"),
        " ".join(
            f"broadcast_{word}"
            for word in f"{_BINARY} compare complex next_after polygamma select zeta".split()
        ): Format(
            " %operands* attr-dict : signature",
            inherent="broadcast_dimensions compare_type comparison_direction",
        ),
        "constant": Format(" attr-dict $value:typed", "value"),
        "top_k": Format(
            f"(%x:t, k = $k:i64(?, is_stable = $is_stable:bool?)){_PAIR}", "values indices"
        ),
    },
    "check": {
        "expect_eq": Format(" %x:t, %y:t attr-dict : !t"),
        "expect_eq_const": Format(" %x:value, $value:typed attr-dict"),
        "expect_almost_eq": Format(" %x:t, %y:t(?, tolerance = $tolerance:f64?) attr-dict : !t"),
        "expect_almost_eq_const": Format(
            " %x:value, $value:typed(?, tolerance = $tolerance:f64?) attr-dict"
        ),
        "expect_close": Format(
            " %x:t, %y:u, max_ulp_difference = $max_ulp_difference:ui64"
            "(?, min_ulp_difference = $min_ulp_difference:ui64?) : attr-dict !t, !u"
        ),
        "expect_serialized_eq": Format(
            " %x:t, probe_id = $probe_id:string(?, iter = $iteration:ui32?) attr-dict : !t"
        ),
    },
    "interpreter": {
        "print": Format(" %x:t attr-dict : !t"),
        "probe": Format(" %x:t, probe_id = $probe_id:string attr-dict : !t", "t"),
    },
}

for _dialect, _forms in [*((name, _forms_of(name)) for name in _HEADS), *_OTHERS.items()]:
    for _words, _form in _forms.items():
        register(_form, *named(_dialect, _words))
