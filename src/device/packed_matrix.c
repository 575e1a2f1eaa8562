#include "device/packed_matrix.h"

#include "device/builtin.h"
#include "device/device.h"

static void destroy(void *self)
{
    amp_packed_matrix *packed = self;
    pool_release(&device_host()->memory, packed->panels);
    pool_release(&device_host()->memory, packed->copy);
}

amp_packed_matrix *packed_matrix_new(amp_matrix matrix, amp_matmul_mode mode, pool_block *copy)
{
    amp_packed_matrix *packed = object_new(sizeof *packed, destroy);
    if (!packed) {
        pool_release(&device_host()->memory, copy);
        return NULL;
    }
    packed->matrix = matrix;
    packed->mode = mode;
    packed->copy = copy;
    if (cpu_matmul_pack(packed, &device_host()->memory) == AMP_OK)
        return packed;
    amp_release(packed);
    return NULL;
}
