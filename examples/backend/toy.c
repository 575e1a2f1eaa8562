/* The table, and the one symbol that ampkit looks for. */
#include "toy.h"

/* Nothing is queued, so there is nothing to wait for. */
static amp_status synchronize(amp_backend_device device)
{
    (void)device;
    return AMP_OK;
}

static const amp_backend table = {
    .size = sizeof table,
    .version = AMP_BACKEND_VERSION,
    .device_count = TOY_DEVICES,
    .description = "the example back end, with 1 GiB of memory",
    .allocate = toy_allocate,
    .deallocate = toy_deallocate,
    .upload = toy_upload,
    .download = toy_download,
    .synchronize = synchronize,
    .copy = toy_copy,
    .pointwise = toy_pointwise,
    .reduce = toy_reduce,
    .matmul = toy_matmul,
    .random = toy_random,
    .gather = toy_gather,
    .scatter_add = toy_scatter_add,
};

/* A real back end starts its driver here, and says with amp_error_set() why it could not. */
static const amp_backend *open_devices(const char *device_type)
{
    (void)device_type;
    return &table;
}

AMP_API const amp_backend_module amp_backend_entry = {
    .size = sizeof amp_backend_entry,
    .version = AMP_BACKEND_VERSION,
    .device_type = "toy",
    .autocast_dtype = AMP_BFLOAT16,
    .open = open_devices,
};
