/* Device memory. A handle is no address of elements: only this file can reach them. */
#include "toy.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY ((size_t)1 << 30)

typedef struct block {
    size_t bytes;
    char *data;
} block;

static atomic_size_t bytes_taken[TOY_DEVICES];

void *toy_allocate(amp_backend_device device, size_t bytes)
{
    bool fits = atomic_fetch_add(&bytes_taken[device.index], bytes) + bytes <= CAPACITY;
    block *made = fits ? malloc(sizeof *made) : NULL;
    char *data = made ? malloc(bytes) : NULL;
    if (!data) {
        free(made);
        atomic_fetch_sub(&bytes_taken[device.index], bytes);
        return NULL;
    }
    *made = (block){bytes, data};
    return made;
}

void toy_deallocate(amp_backend_device device, void *handle)
{
    block *old = handle;
    atomic_fetch_sub(&bytes_taken[device.index], old->bytes);
    free(old->data);
    free(old);
}

static char *address_of(amp_buffer buffer)
{
    return ((block *)buffer.handle)->data + buffer.offset;
}

amp_status toy_upload(amp_backend_device device, amp_buffer dst, const void *src, size_t bytes)
{
    (void)device;
    memcpy(address_of(dst), src, bytes);
    return AMP_OK;
}

amp_status toy_download(amp_backend_device device, void *dst, amp_buffer src, size_t bytes)
{
    (void)device;
    memcpy(dst, address_of(src), bytes);
    return AMP_OK;
}

int64_t toy_count(toy_view view)
{
    int64_t count = 1;
    for (int32_t d = 0; d < view.ndim; d++)
        count *= view.shape[d];
    return count;
}

static char *element_of(toy_view view, int64_t index, size_t size)
{
    int64_t position = view.strides ? 0 : index;
    for (int32_t d = view.ndim - 1; view.strides && d >= 0; index /= view.shape[d--])
        position += index % view.shape[d] * view.strides[d];
    return address_of(view.buffer) + position * (int64_t)size;
}

void *toy_scratch(int64_t count, size_t size)
{
    void *scratch = calloc((size_t)count + 1, size);
    if (!scratch)
        amp_error_set(AMP_ERR_MEMORY, "toy: out of host memory");
    return scratch;
}

/* Frees `values`. Hardware would convert by itself, and must round as amp_raw_cast() does. */
static void *converted(void *values, amp_dtype from, amp_dtype to, int64_t count)
{
    void *result = values ? toy_scratch(count, amp_dtype_size(to)) : NULL;
    if (result && amp_raw_cast(result, to, values, from, count) != AMP_OK) {
        free(result);
        result = NULL;
    }
    free(values);
    return result;
}

void *toy_read(toy_view view, amp_dtype dtype)
{
    int64_t count = toy_count(view);
    size_t size = amp_dtype_size(view.buffer.dtype);
    char *stored = toy_scratch(count, size);
    for (int64_t i = 0; stored && i < count; i++)
        memcpy(stored + i * size, element_of(view, i, size), size);
    return converted(stored, view.buffer.dtype, dtype, count);
}

amp_status toy_write(toy_view view, void *values, amp_dtype dtype)
{
    int64_t count = toy_count(view);
    size_t size = amp_dtype_size(view.buffer.dtype);
    char *stored = converted(values, dtype, view.buffer.dtype, count);
    if (!stored)
        return amp_error_code();
    for (int64_t i = 0; i < count; i++)
        memcpy(element_of(view, i, size), stored + i * size, size);
    free(stored);
    return AMP_OK;
}

double toy_round(double value, amp_dtype dtype)
{
    float single = (float)value, stored = 0;
    if (dtype != AMP_FLOAT32) {
        amp_raw_cast(&stored, dtype, &single, AMP_FLOAT32, 1);
        amp_raw_cast(&single, AMP_FLOAT32, &stored, dtype, 1);
    }
    return single;
}

amp_status toy_copy(amp_backend_device device, const amp_copy_launch *launch)
{
    (void)device;
    toy_view src = {launch->src.buffer, launch->src.strides, launch->shape, launch->ndim};
    toy_view dst = {launch->dst.buffer, launch->dst.strides, launch->shape, launch->ndim};
    return toy_write(dst, toy_read(src, src.buffer.dtype), src.buffer.dtype);
}
