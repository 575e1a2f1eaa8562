/* A compilation takes as long as thousands of launches. So a launch runs in its kernel's general
 * form, until those with the same types, mode and program have done enough work to repay one. */
#include "gpu/host/launch.h"

#include "base/integer.h"
#include "formats/half.h"
#include "gpu/host/disk_cache.h"

#include <search.h>
#include <stdlib.h>

#define WORK_TO_SPECIALIZE 0x1p27
/* A GPU runs few items slowly, so there even the smallest launch counts for this much. */
#define LEAST_GPU_WORK (WORK_TO_SPECIALIZE / 32)

typedef struct variant {
    gpu_form form; /* first, so that a form can be looked for */
    double work;
    void *kernel;
    int32_t group_size;    /* of a general form, once it is known */
    int64_t largest_group; /* that the driver allowed the last build; 0 before one */
    struct variant *general;
} variant;

static double work_to_specialize = WORK_TO_SPECIALIZE;

__attribute__((constructor)) static void read_threshold(void)
{
    const char *request = getenv("AMPKIT_GPU_SPECIALIZE");
    if (request && strcmp(request, "always") == 0)
        work_to_specialize = 0;
    else if (request && strcmp(request, "0") == 0)
        work_to_specialize = INFINITY;
}

static int compare_forms(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(gpu_form));
}

static variant *variant_of(gpu_device *device, const gpu_form *form)
{
    variant **found = tfind(form, &device->variants, compare_forms);
    if (found)
        return *found;
    variant *made = calloc(1, sizeof *made);
    if (made)
        made->form = *form;
    if (made && tsearch(made, &device->variants, compare_forms))
        return made;
    free(made);
    return FAIL_NULL(AMP_ERR_MEMORY, "out of memory for a kernel of %s", device->name);
}

/* Leaves the kernel NULL, with no error, if the device cannot run it in groups of that size. */
static amp_status build(gpu_device *device, variant *wanted, int32_t group_size)
{
    const char *name = gpu_kernels[wanted->form.kernel].name, *identity = device->hardware.identity;
    gpu_target target = device->hardware.target;
    target.group = group_size;
    char *text = gpu_source_new(&target, &wanted->form);
    if (!text)
        return AMP_ERR_MEMORY;
    gpu_binary kept = disk_cache_read(name, identity, text), fresh = {0};
    wanted->kernel = kept.size ? DRIVER_CALL(device, load, name, kept) : NULL;
    amp_status status =
        wanted->kernel ? AMP_OK : DRIVER_CALL(device, compile, name, text, &wanted->kernel, &fresh);
    if (status == AMP_OK)
        disk_cache_write(name, identity, text, fresh);
    free(fresh.bytes);
    free(kept.bytes);
    free(text);
    TRY(status);
    wanted->largest_group = device->driver->largest_group
                                ? DRIVER_CALL(device, largest_group, wanted->kernel)
                                : group_size;
    if (wanted->largest_group < group_size) {
        DRIVER_CALL(device, unload, wanted->kernel);
        wanted->kernel = NULL;
    }
    return AMP_OK;
}

/* A kernel that needs many registers may run only in smaller groups than the device's largest. */
static amp_status find_group_size(gpu_device *device, variant *general)
{
    int32_t size = device->hardware.target.group;
    while (device->driver->largest_group && !general->kernel && size > 0) {
        TRY(build(device, general, size));
        while (size > general->largest_group)
            size /= 2;
    }
    general->group_size = size;
    return size ? AMP_OK
                : FAIL(AMP_ERR_DEVICE, "%s cannot run the %s kernel in groups of any size",
                       device->name, gpu_kernels[general->form.kernel].name);
}

/* With its group size known. NULL with an error. */
static variant *general_variant(gpu_device *device, const gpu_launch *launch)
{
    variant *general = variant_of(
        device, &(gpu_form){.kernel = (u8)launch->kernel, .compute = (u8)launch->compute});
    return general && (general->group_size || find_group_size(device, general) == AMP_OK) ? general
                                                                                          : NULL;
}

amp_status gpu_group_size(gpu_device *device, const gpu_launch *launch, int32_t *size)
{
    const variant *general = general_variant(device, launch);
    if (!general)
        return error_last();
    *size = general->group_size;
    return AMP_OK;
}

static variant *specialized_variant(gpu_device *device, const gpu_launch *launch)
{
    gpu_form form = {.kernel = (u8)launch->kernel,
                     .compute = (u8)launch->compute,
                     .specialized = true,
                     .mode = launch->mode};
    for (int32_t i = 0; i < GPU_MAX_OPERANDS; i++)
        form.types[i] = launch->operands[i].handle ? (u8)launch->operands[i].dtype : 0;
    if (launch->code)
        form.code = *launch->code;
    variant *special = variant_of(device, &form);
    if (special && !special->general)
        special->general = general_variant(device, launch);
    return special && special->general ? special : NULL;
}

/* Both forms have one group size, since the order of a sum depends on it. So the general form stays
 * in use if the specialised one needs smaller groups. */
static amp_status choose_kernel(gpu_device *device, const gpu_launch *launch, gpu_call *call)
{
    variant *special = specialized_variant(device, launch);
    if (!special)
        return error_last();
    variant *general = special->general;
    special->work += fmax(launch->work, device->hardware.is_cpu ? 0 : LEAST_GPU_WORK);
    if (special->work >= work_to_specialize && special->largest_group == 0)
        TRY(build(device, special, general->group_size));
    if (!special->kernel && !general->kernel)
        TRY(build(device, general, general->group_size));
    call->kernel = special->kernel ? special->kernel : general->kernel;
    call->group_size = general->group_size;
    return AMP_OK;
}

amp_status gpu_run(gpu_device *device, const gpu_launch *launch)
{
    const gpu_kernel *kernel = &gpu_kernels[launch->kernel];
    if (launch->groups == 0 && launch->items == 0)
        return AMP_OK;
    i64 header[1 + GPU_MAX_OPERANDS] = {launch->mode}; /* common.cl's launch_header */
    gpu_call call = {
        .buffer_count = kernel->operand_count,
        .structs = {header, launch->args},
        .struct_sizes = {(size_t)(1 + kernel->operand_count) * sizeof(i64), launch->args_size}};
    for (int32_t i = 0; i < kernel->operand_count; i++) {
        amp_buffer operand = launch->operands[i];
        call.buffers[i] = operand.handle;
        header[1 + i] = operand.handle ? operand.offset * 256 + operand.dtype : 0;
    }
    TRY(choose_kernel(device, launch, &call));
    call.groups = launch->groups + ceil_div(launch->items, call.group_size);
    if (call.groups > INT32_MAX)
        return FAIL(AMP_ERR_SHAPE, "%s: too many elements for one launch of the %s kernel",
                    device->name, kernel->name);
    return DRIVER_CALL(device, launch, &call);
}

int64_t gpu_count_tiles(int64_t matrices, int64_t rows, int64_t cols)
{
    return matrices * ceil_div(rows, TILE) * ceil_div(cols, TILE);
}

amp_dtype gpu_compute_type(amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return AMP_INT64;
    return dtype == AMP_FLOAT64 ? AMP_FLOAT64 : AMP_FLOAT32;
}

u64 gpu_bits_of(amp_dtype compute, double value)
{
    if (compute == AMP_FLOAT32)
        return float_bits((float)value);
    u64 bits = 0;
    if (compute == AMP_FLOAT64)
        memcpy(&bits, &value, sizeof bits);
    else if (fabs(value) < 0x1p63)
        bits = (u64)(i64)value;
    else if (!isnan(value))
        bits = (u64)(value > 0 ? INT64_MAX : INT64_MIN);
    return bits;
}

amp_buffer gpu_as_bits(amp_buffer buffer)
{
    static const int by_size[] = {
        [1] = TYPE_BITS8, [2] = TYPE_BITS16, [4] = TYPE_BITS32, [8] = AMP_INT64};
    buffer.dtype = (amp_dtype)by_size[amp_dtype_size(buffer.dtype)];
    return buffer;
}
