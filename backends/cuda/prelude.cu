/* What the shared kernels need, in CUDA. It includes nothing, so NVRTC needs no headers. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP)
#define INLINED static __device__ __forceinline__
#define NOT_INLINED static __device__ __noinline__
#define GLOBAL
#define SHARED __shared__
#define LOCAL
#define ITEM ((int)threadIdx.x)
#define GROUP_ID ((i64)blockIdx.x)
#define BARRIER() __syncthreads()

#define float_of(bits) __uint_as_float(bits)
#define bits_of(value) __float_as_uint(value)
#define double_of(bits) __longlong_as_double((i64)(bits))
#define bits_of_double(value) ((u64)__double_as_longlong(value))

#ifndef INFINITY
#define INFINITY float_of(0x7F800000)
#define NAN float_of(0x7FC00000)
#endif

INLINED float float_of_half(u16 from)
{
    float to;
    asm("cvt.f32.f16 %0, %1;" : "=f"(to) : "h"(from));
    return to;
}

INLINED u16 half_of_float(float from)
{
    u16 to;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to) : "f"(from));
    return to;
}
