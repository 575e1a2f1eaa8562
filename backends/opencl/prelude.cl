/* What the shared kernels need, in OpenCL C 1.2. Half values are only stored, never computed with,
 * so cl_khr_fp16 is not needed. */
#pragma OPENCL FP_CONTRACT OFF

typedef uchar u8;
typedef ushort u16;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINED static inline __attribute__((always_inline))
#define NOT_INLINED static __attribute__((noinline))
#define GLOBAL __global
#define SHARED __local
#define LOCAL __local
#define ITEM ((int)get_local_id(0))
#define GROUP_ID ((i64)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define float_of(bits) as_float((u32)(bits))
#define bits_of(value) as_uint(value)

#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define double_of(bits) as_double((u64)(bits))
#define bits_of_double(value) as_ulong(value)
#endif

INLINED float float_of_half(u16 code)
{
    return vload_half(0, (const half *)&code);
}

INLINED u16 half_of_float(float value)
{
    u16 code;
    vstore_half_rte(value, 0, (half *)&code);
    return code;
}
