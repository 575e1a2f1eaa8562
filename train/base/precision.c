#include "base/precision.h"

#include "base/support.h"

#include <ampkit/autocast.h>
#include <ampkit/device.h>

#include <string.h>

static const amp_precision_info precisions[] = {
    {.name = "fp32", .autocast = AMP_DTYPE_DEFAULT},
    {.name = "bf16", .autocast = AMP_BFLOAT16},
    {.name = "fp16", .autocast = AMP_FLOAT16, .needs_scaler = true},
    {.name = "fp8", .autocast = AMP_BFLOAT16, .has_recipe = true, .is_float8 = true},
    {.name = "int8", .autocast = AMP_BFLOAT16, .has_recipe = true, .is_int8 = true},
    {.name = "int8-backward", .autocast = AMP_BFLOAT16, .has_recipe = true, .is_int8 = true},
    {.name = "blockwise", .autocast = AMP_BFLOAT16, .has_recipe = true},
    {.name = "mxfp8", .autocast = AMP_BFLOAT16, .has_recipe = true},
    {.name = "nvfp4", .autocast = AMP_BFLOAT16, .has_recipe = true},
};

const char *amp_precision_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(precisions) ? precisions[index].name : NULL;
}

static const amp_precision_info *precision_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(precisions); i++)
        if (strcmp(precisions[i].name, name) == 0)
            return &precisions[i];
    return FAIL_NULL(AMP_ERR_ARGUMENT, "there is no precision called '%s'", name);
}

static const amp_precision_info *precision_of_device(const char *device)
{
    amp_device_type_info type;
    if (amp_device_type_get_info(device, &type, sizeof type) != AMP_OK)
        return NULL;
    for (int i = 0; i < COUNT_OF(precisions); i++)
        if (precisions[i].autocast == type.autocast_dtype)
            return &precisions[i];
    return &precisions[0];
}

amp_status amp_precision_get_info(const char *name, const char *device, amp_precision_info *info,
                                  size_t size)
{
    const amp_precision_info *found = name ? precision_named(name) : precision_of_device(device);
    return found ? WRITE_STRUCT(info, size, *found) : last_error();
}

amp_status precision_begin(const amp_precision_info *precision, const char *device)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.enabled = precision->autocast != AMP_DTYPE_DEFAULT;
    options.dtype = precision->autocast;
    return amp_autocast_begin_with(device, &options);
}
