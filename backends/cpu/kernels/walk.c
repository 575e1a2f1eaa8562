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

/* The address of a position, and in `run` how many elements follow along the inner dimension. */
static char *locate(const walk *self, int64_t position, int64_t *run)
{
    int64_t offset = 0;
    *run = self->lengths[0] - position % self->lengths[0];
    for (int32_t d = 0; d < self->ndim; d++) {
        offset += position % self->lengths[d] * self->strides[d];
        position /= self->lengths[d];
    }
    return self->data + offset * self->element_bytes;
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
    int64_t dst_bytes = dtype_bytes(dtype), stride = self->strides[0];
    int64_t gathered[GATHER_ELEMENTS];
    for (int64_t done = 0, run; done < count; done += run) {
        const void *src = locate(self, start + done, &run);
        run = min_int(run, count - done);
        if (stride != 1) {
            run = min_int(run, GATHER_ELEMENTS);
            move_strided(gathered, 1, src, stride, run, self->element_bytes);
            src = gathered;
        }
        convert_dense((char *)dst + done * dst_bytes, dtype, src, self->dtype, run);
    }
}

void walk_write(const walk *self, int64_t start, int64_t count, const void *src, amp_dtype dtype)
{
    int64_t src_bytes = dtype_bytes(dtype), stride = self->strides[0];
    int64_t converted[GATHER_ELEMENTS];
    for (int64_t done = 0, run; done < count; done += run) {
        void *dst = locate(self, start + done, &run);
        run = min_int(min_int(run, count - done), stride == 1 ? count : GATHER_ELEMENTS);
        convert_dense(stride == 1 ? dst : converted, self->dtype,
                      (const char *)src + done * src_bytes, dtype, run);
        if (stride != 1)
            move_strided(dst, stride, converted, 1, run, self->element_bytes);
    }
}
