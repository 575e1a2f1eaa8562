#include "cpu/kernels/convert.h"

#include "cpu/kernels/encode.h"

/* Inlined for each pair of types, so that the loop tests neither. */
__attribute__((always_inline)) static inline void
convert_pair(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype, int64_t count)
{
    int64_t whole = count - count % VF_LANES;
    for (int64_t i = 0; i < whole; i += VF_LANES)
        store_vector(dst, dst_dtype, i, load_vector(src, src_dtype, i));
    if (whole == count)
        return;
    size_t dst_size = float_bytes(dst_dtype), src_size = float_bytes(src_dtype);
    union {
        float floats[VF_LANES];
        uint16_t codes[VF_LANES];
    } tail = {{0}};
    memcpy(&tail, (const char *)src + whole * src_size, (count - whole) * src_size);
    store_vector(&tail, dst_dtype, 0, load_vector(&tail, src_dtype, 0));
    memcpy((char *)dst + whole * dst_size, &tail, (count - whole) * dst_size);
}

#define PAIR(dst_dtype, src_dtype) ((uint32_t)(dst_dtype) << 8 | (uint32_t)(src_dtype))
#define VECTOR_CASE(to, from)                                                                      \
    case PAIR(to, from):                                                                           \
        convert_pair(dst, to, src, from, count);                                                   \
        return
#define FLOAT8_CASES(float8)                                                                       \
    VECTOR_CASE(AMP_FLOAT32, float8);                                                              \
    VECTOR_CASE(AMP_BFLOAT16, float8);                                                             \
    VECTOR_CASE(AMP_FLOAT16, float8);

void convert_dense(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                   int64_t count)
{
    if (dst_dtype == src_dtype) {
        memmove(dst, src, (size_t)(count * dtype_bytes(dst_dtype)));
        return;
    }
    if (dtype_is_float8(dst_dtype) && dtype_can_cast_to_float8(src_dtype)) {
        encode_float8(dst, src, count,
                      &(encoding){.to = float8_format_of(dst_dtype), .from = src_dtype});
        return;
    }
    switch (PAIR(dst_dtype, src_dtype)) {
        VECTOR_CASE(AMP_FLOAT32, AMP_BFLOAT16);
        VECTOR_CASE(AMP_FLOAT32, AMP_FLOAT16);
        VECTOR_CASE(AMP_BFLOAT16, AMP_FLOAT32);
        VECTOR_CASE(AMP_BFLOAT16, AMP_FLOAT16);
        VECTOR_CASE(AMP_FLOAT16, AMP_FLOAT32);
        VECTOR_CASE(AMP_FLOAT16, AMP_BFLOAT16);
        EACH_FLOAT8_DTYPE(FLOAT8_CASES)
    case PAIR(AMP_BOOL, AMP_FLOAT32):
        for (int64_t i = 0; i < count; i++)
            ((uint8_t *)dst)[i] = ((const float *)src)[i] != 0;
        return;
    case PAIR(AMP_FLOAT32, AMP_BOOL):
        for (int64_t i = 0; i < count; i++)
            ((float *)dst)[i] = (float)min_int(((const uint8_t *)src)[i], 1);
        return;
    default: dtype_convert(dst, dst_dtype, src, src_dtype, count);
    }
}

const float *load_floats(float *block, const void *src, amp_dtype dtype, int64_t count,
                         float padding)
{
    int64_t padded = round_up(count, VF_LANES);
    if (dtype == AMP_FLOAT32 && count == padded)
        return src;
    convert_dense(block, AMP_FLOAT32, src, dtype, count);
    for (int64_t i = count; i < padded; i++)
        block[i] = padding;
    return block;
}
