// Enough of CUDA for a C++ compiler to build ampkit's kernels for the host. A block's threads are
// fibres, which take turns from one barrier to the next, the last thread first.
#include <ucontext.h>

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(threads)
#define __shared__ static

template <class T> struct alignas(4 * sizeof(T)) vector4 {
    T x, y, z, w;
};
using uint4 = vector4<unsigned>;
using ushort4 = vector4<unsigned short>;
using uchar4 = vector4<unsigned char>;

#define __uint_as_float(bits) __builtin_bit_cast(float, (unsigned)(bits))
#define __float_as_uint(value) __builtin_bit_cast(unsigned, (float)(value))
#define __longlong_as_double(bits) __builtin_bit_cast(double, bits)
#define __double_as_longlong(value) __builtin_bit_cast(long long, value)

#define OVERLOAD(name)                                                                             \
    template <class... More> static float name(float x, More... more)                              \
    {                                                                                              \
        return __builtin_##name##f(x, more...);                                                    \
    }                                                                                              \
    template <class... More> static double name(double x, More... more)                            \
    {                                                                                              \
        return __builtin_##name(x, more...);                                                       \
    }
OVERLOAD(fabs) OVERLOAD(fma) OVERLOAD(sqrt) OVERLOAD(exp) OVERLOAD(log) OVERLOAD(log1p)
OVERLOAD(sin) OVERLOAD(cos) OVERLOAD(pow) OVERLOAD(tanh) OVERLOAD(erfc)
#define isnan(x) __builtin_isnan(x)
#define isfinite(x) __builtin_isfinite(x)

// The prelude's two lines of PTX, which both convert `from` to `to`.
static void convert(float &to, unsigned short from)
{
    to = __builtin_bit_cast(_Float16, from);
}
static void convert(unsigned short &to, float from)
{
    to = __builtin_bit_cast(unsigned short, (_Float16)from);
}
#define asm(...) convert(to, from)

static struct {
    unsigned x;
} threadIdx, blockIdx;

enum { MAX_THREADS = 256, STACK_BYTES = 32768 };
typedef void *resume_point[5];
static resume_point scheduler, fibres[MAX_THREADS];
alignas(64) static char stacks[MAX_THREADS][STACK_BYTES];
static void (*thread_body)(void);
static unsigned waiting;

// swapcontext() would make a system call at each turn.
__attribute__((noinline)) static void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

__attribute__((noinline)) static void pass(void **from, void **to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

static void __syncthreads(void)
{
    waiting++;
    pass(fibres[threadIdx.x], scheduler);
}

static void fibre(void)
{
    for (;;) {
        pass(fibres[threadIdx.x], scheduler);
        thread_body();
    }
}

__attribute__((noinline)) static void start_fibre(void)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[threadIdx.x], 0, STACK_BYTES};
    makecontext(&context, fibre, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

// False if only some of a block's threads reach a barrier.
static bool run_blocks(unsigned blocks, unsigned threads)
{
    for (threadIdx.x = 0; threadIdx.x < threads && !fibres[threadIdx.x][1]; threadIdx.x++)
        start_fibre();
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        do {
            waiting = 0;
            for (threadIdx.x = threads; threadIdx.x-- > 0;)
                pass(scheduler, fibres[threadIdx.x]);
        } while (waiting == threads);
        if (waiting != 0)
            return false;
    }
    return true;
}

template <class... Given> static void call(void (*kernel)(Given...), void **parameters)
{
    struct in_order {
        in_order(void (*kernel)(Given...), Given... given) { kernel(given...); }
    };
    in_order{kernel, *(Given *)*parameters++...};
}

#define RUN_GRID(kernel)                                                                           \
    extern "C" int run_grid(unsigned blocks, unsigned threads, void **parameters,                  \
                            bool (*owns)(const void *, __SIZE_TYPE__))                             \
    {                                                                                              \
        static void **given;                                                                       \
        given = parameters;                                                                        \
        thread_body = [] { call(kernel, given); };                                                 \
        for (int i = 0; i < OPERANDS; i++)                                                         \
            if (*(void **)parameters[i] && !owns(*(void **)parameters[i], 1))                      \
                return false;                                                                      \
        return threads == GROUP && run_blocks(blocks, threads);                                    \
    }
