#include "cpu/kernels/walk.h"

#include "cpu/kernels/convert.h"

#include <string.h>

enum { GATHER_ELEMENTS = 256 };

void walk_init(walk *self, amp_strided operand, const int64_t *shape, int32_t ndim)
{
    self->data = cpu_address(operand.buffer);
    self->dtype = operand.buffer.dtype;
    self->element_bytes = dtype_bytes(self->dtype);
    self->count = self->lengths[0] = self->strides[0] = 1;
    int32_t kept = 0;
    for (int32_t d = ndim - 1; d >= 0; d--) {
        if (shape[d] == 1)
            continue;
        self->count *= shape[d];
        if (kept > 0 && operand.strides[d] == self->strides[kept - 1] * self->lengths[kept - 1]) {
            self->lengths[kept - 1] *= shape[d];
        } else {
            self->lengths[kept] = shape[d];
            self->strides[kept++] = operand.strides[d];
        }
    }
    self->ndim = kept > 0 ? kept : 1;
}

/* A position. Advancing it needs no division, which would slow short runs. */
typedef struct cursor {
    int64_t offset, index[AMP_MAX_DIMS];
} cursor;

static cursor cursor_at(const walk *self, int64_t position)
{
    cursor at = {0};
    for (int32_t d = 0; d < self->ndim && position > 0; d++) {
        at.index[d] = position % self->lengths[d];
        at.offset += at.index[d] * self->strides[d];
        position /= self->lengths[d];
    }
    return at;
}

/* Takes up to `*run` elements along the inner dimension, and returns the first one's address. */
static inline char *take_run(const walk *self, cursor *at, int64_t *run)
{
    char *first = self->data + at->offset * self->element_bytes;
    *run = min_int(*run, self->lengths[0] - at->index[0]);
    at->index[0] += *run;
    at->offset += *run * self->strides[0];
    for (int32_t d = 0; d + 1 < self->ndim && at->index[d] == self->lengths[d]; d++) {
        at->offset += self->strides[d + 1] - self->lengths[d] * self->strides[d];
        at->index[d] = 0;
        at->index[d + 1]++;
    }
    return first;
}

__attribute__((always_inline)) static inline void move_sized(char *dst, int64_t dst_stride,
                                                             const char *src, int64_t src_stride,
                                                             int64_t count, int64_t bytes)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * dst_stride * bytes, src + i * src_stride * bytes, (size_t)bytes);
}

static void move_strided(void *dst, int64_t dst_stride, const void *src, int64_t src_stride,
                         int64_t count, int64_t bytes)
{
    switch (bytes) {
    case 1: move_sized(dst, dst_stride, src, src_stride, count, 1); break;
    case 2: move_sized(dst, dst_stride, src, src_stride, count, 2); break;
    case 4: move_sized(dst, dst_stride, src, src_stride, count, 4); break;
    default: move_sized(dst, dst_stride, src, src_stride, count, 8); break;
    }
}

void walk_read(const walk *self, int64_t start, int64_t count, void *dst, amp_dtype dtype)
{
    if (walk_is_dense(self)) {
        convert_dense(dst, dtype, self->data + start * self->element_bytes, self->dtype, count);
        return;
    }
    int64_t dst_bytes = dtype_bytes(dtype), stride = self->strides[0];
    int64_t gathered[GATHER_ELEMENTS];
    cursor at = cursor_at(self, start);
    for (int64_t done = 0, run; done < count; done += run) {
        run = min_int(count - done, stride == 1 ? count : GATHER_ELEMENTS);
        const void *src = take_run(self, &at, &run);
        if (stride != 1) {
            move_strided(gathered, 1, src, stride, run, self->element_bytes);
            src = gathered;
        }
        convert_dense((char *)dst + done * dst_bytes, dtype, src, self->dtype, run);
    }
}

void walk_write(const walk *self, int64_t start, int64_t count, const void *src, amp_dtype dtype)
{
    if (walk_is_dense(self)) {
        convert_dense(self->data + start * self->element_bytes, self->dtype, src, dtype, count);
        return;
    }
    int64_t src_bytes = dtype_bytes(dtype), stride = self->strides[0];
    int64_t converted[GATHER_ELEMENTS];
    cursor at = cursor_at(self, start);
    for (int64_t done = 0, run; done < count; done += run) {
        run = min_int(count - done, stride == 1 ? count : GATHER_ELEMENTS);
        void *dst = take_run(self, &at, &run);
        convert_dense(stride == 1 ? dst : converted, self->dtype,
                      (const char *)src + done * src_bytes, dtype, run);
        if (stride != 1)
            move_strided(dst, stride, converted, 1, run, self->element_bytes);
    }
}
