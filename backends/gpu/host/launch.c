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

static amp_status build(gpu_device *device, variant *wanted)
{
    const char *name = gpu_kernels[wanted->form.kernel].name, *identity = device->hardware.identity;
    char *text = gpu_source_new(&device->hardware.target, &wanted->form);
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
    return status;
}

static amp_status choose_kernel(gpu_device *device, const gpu_launch *launch, void **kernel)
{
    gpu_form general = {.kernel = (u8)launch->kernel, .compute = (u8)launch->compute};
    gpu_form special = general;
    special.specialized = true;
    special.mode = launch->mode;
    for (int32_t i = 0; i < GPU_MAX_OPERANDS; i++)
        special.types[i] = launch->operands[i].handle ? (u8)launch->operands[i].dtype : 0;
    if (launch->code)
        special.code = *launch->code;

    variant *chosen = variant_of(device, &special);
    if (!chosen)
        return AMP_ERR_MEMORY;
    chosen->work += fmax(launch->work, device->hardware.is_cpu ? 0 : LEAST_GPU_WORK);
    if (chosen->work < work_to_specialize) {
        if (!chosen->general && !(chosen->general = variant_of(device, &general)))
            return AMP_ERR_MEMORY;
        chosen = chosen->general;
    }
    TRY(chosen->kernel ? AMP_OK : build(device, chosen));
    *kernel = chosen->kernel;
    return AMP_OK;
}

amp_status gpu_run(gpu_device *device, const gpu_launch *launch)
{
    const gpu_kernel *kernel = &gpu_kernels[launch->kernel];
    if (launch->groups == 0)
        return AMP_OK;
    if (launch->groups > INT32_MAX)
        return FAIL(AMP_ERR_SHAPE, "%s: too many elements for one launch of the %s kernel",
                    device->name, kernel->name);
    i64 header[1 + GPU_MAX_OPERANDS] = {launch->mode}; /* common.cl's launch_header */
    gpu_call call = {
        .groups = launch->groups,
        .buffer_count = kernel->operand_count,
        .structs = {header, launch->args},
        .struct_sizes = {(size_t)(1 + kernel->operand_count) * sizeof(i64), launch->args_size}};
    for (int32_t i = 0; i < kernel->operand_count; i++) {
        amp_buffer operand = launch->operands[i];
        call.buffers[i] = operand.handle;
        header[1 + i] = operand.handle ? operand.offset * 256 + operand.dtype : 0;
    }
    TRY(choose_kernel(device, launch, &call.kernel));
    return DRIVER_CALL(device, launch, &call);
}

int64_t gpu_groups_for(const gpu_device *device, int64_t items)
{
    return ceil_div(items, device->hardware.target.group);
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
