"""Element types, as users, CANN's host side and kernels each name them."""

from dataclasses import dataclass

from ascsim._errors import ArgumentError


@dataclass(frozen=True)
class DType:
    number: int  # In ge::DataType.
    enumerator: str
    in_kernel: str
    names: tuple[str, ...]  # The first is the one that messages use.


DTYPES = (
    DType(0, "DT_FLOAT", "float", ("float32", "fp32", "f32", "float")),
    DType(1, "DT_FLOAT16", "half", ("float16", "fp16", "f16", "half")),
    DType(2, "DT_INT8", "int8_t", ("int8", "i8")),
    DType(3, "DT_INT32", "int32_t", ("int32", "i32")),
    DType(4, "DT_UINT8", "uint8_t", ("uint8", "u8")),
    DType(6, "DT_INT16", "int16_t", ("int16", "i16")),
    DType(7, "DT_UINT16", "uint16_t", ("uint16", "u16")),
    DType(8, "DT_UINT32", "uint32_t", ("uint32", "u32")),
    DType(9, "DT_INT64", "int64_t", ("int64", "i64")),
    DType(10, "DT_UINT64", "uint64_t", ("uint64", "u64")),
    DType(11, "DT_DOUBLE", "double", ("float64", "fp64", "f64", "double")),
    DType(12, "DT_BOOL", "bool", ("bool",)),
    DType(16, "DT_COMPLEX64", "complex64", ("complex64",)),
    DType(27, "DT_BF16", "bfloat16_t", ("bfloat16", "bf16")),
    DType(29, "DT_INT4", "int4b_t", ("int4", "i4")),
    DType(30, "DT_UINT1", "uint1b_t", ("uint1",)),
    DType(33, "DT_COMPLEX32", "complex32", ("complex32",)),
    DType(34, "DT_HIFLOAT8", "hifloat8_t", ("hifloat8", "hif8")),
    DType(35, "DT_FLOAT8_E5M2", "fp8_e5m2_t", ("float8_e5m2", "fp8_e5m2")),
    DType(36, "DT_FLOAT8_E4M3FN", "fp8_e4m3fn_t", ("float8_e4m3fn", "fp8_e4m3fn")),
    DType(37, "DT_FLOAT8_E8M0", "fp8_e8m0_t", ("float8_e8m0", "fp8_e8m0")),
    DType(40, "DT_FLOAT4_E2M1", "fp4x2_e2m1_t", ("float4_e2m1", "fp4_e2m1")),
    DType(41, "DT_FLOAT4_E1M2", "fp4x2_e1m2_t", ("float4_e1m2", "fp4_e1m2")),
)
BY_NUMBER = {dtype.number: dtype for dtype in DTYPES}


def dtype_named(name: str) -> DType:
    for dtype in DTYPES:
        if name.strip().lower() in (*dtype.names, dtype.enumerator.lower()):
            return dtype
    known = ", ".join(dtype.names[0] for dtype in DTYPES)
    raise ArgumentError(f"there is no type '{name}'; expected one of {known}")
