#include "gpu/host/indices.h"

#include <inttypes.h>

static amp_buffer record_of(const gpu_device *device)
{
    return (amp_buffer){device->bad_index, 0, AMP_INT64};
}

static amp_status clear_record(gpu_device *device)
{
    return gpu_upload(device, record_of(device), &(bad_index){0}, sizeof(bad_index));
}

static amp_status make_record(gpu_device *device)
{
    if (!(device->bad_index = gpu_allocate(device, sizeof(bad_index))))
        return FAIL(AMP_ERR_MEMORY, "out of memory on %s for checking indices", device->name);
    amp_status status = clear_record(device);
    if (status != AMP_OK) {
        DRIVER_CALL(device, deallocate, device->bad_index);
        device->bad_index = NULL;
    }
    return status;
}

amp_status gpu_check_indices(gpu_device *device, amp_buffer indices, index_args args)
{
    TRY(device->bad_index ? AMP_OK : make_record(device));
    device->has_checked_indices = true;
    gpu_launch check = {KERNEL_check_indices, AMP_INT64, .operands = {indices, record_of(device)},
                        WITH_ARGS(args), .items = args.count};
    return gpu_run(device, &check);
}

amp_status gpu_report_bad_index(gpu_device *device)
{
    if (!device->has_checked_indices)
        return AMP_OK;
    bad_index found;
    TRY(DRIVER_CALL(device, download, &found, record_of(device), sizeof found));
    TRY(found.is_set ? clear_record(device) : AMP_OK);
    device->has_checked_indices = false;
    if (!found.is_set)
        return AMP_OK;
    return FAIL(AMP_ERR_INDEX,
                "%s: in work since the last wait, %s %" PRId64 " is out of range for %" PRId64
                " %s",
                device->name, found.is_label ? "label" : "index", found.index, found.limit,
                found.is_label ? "classes" : "rows");
}
