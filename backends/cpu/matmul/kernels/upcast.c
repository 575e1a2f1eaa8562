#include "cpu/matmul/kernels/upcast.h"

static ALWAYS_INLINE void gather_as(int64_t bytes, char *dst, const char *src, int64_t step,
                                    int64_t count)
{
    for (int64_t i = 0; i < min_int(count, VF_LANES); i++)
        memcpy(dst + i * bytes, src + i * step, bytes);
}

vf gather_elements(const char *src, int64_t step, int64_t count, int64_t bytes)
{
    vf gathered = vf_splat(0);
    if (bytes == 4)
        gather_as(4, (char *)&gathered, src, step, count);
    else if (bytes == 2)
        gather_as(2, (char *)&gathered, src, step, count);
    else
        gather_as(1, (char *)&gathered, src, step, count);
    return gathered;
}
