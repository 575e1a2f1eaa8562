#include "tensor/table.h"

#include "tensor/launch.h"

amp_tensor *table_of(const program *function, amp_dtype domain, device *where)
{
    const tensor_shape shape = {1, {TABLE_ENTRIES}};
    amp_tensor *every_value = tensor_new(device_host(), &shape, domain);
    amp_tensor *results = tensor_new(where, &shape, AMP_FLOAT32);
    uint16_t *codes = tensor_host_elements(every_value, domain);
    if (!codes)
        return NULL;
    for (int32_t i = 0; i < TABLE_ENTRIES; i++)
        codes[i] = (uint16_t)i;
    amp_status status =
        tensor_run(function, AMP_FLOAT32, TENSORS(tensor_on(every_value, where)), &results);
    return status == AMP_OK ? results : NULL;
}
