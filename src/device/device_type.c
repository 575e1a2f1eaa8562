#include "device/device_type.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"
#include "device/builtin.h"
#include "formats/dtype.h"

#include <ampkit/device.h>

#include <stdio.h>
#include <string.h>

static device_type types[MAX_DEVICE_TYPES] = {
    {"cpu", AMP_BFLOAT16, POLICIES_OF_CPU, .builtin = cpu_describe_backend},
    {"cuda", AMP_FLOAT16, POLICIES_OF_CUDA, .needs_hardware = true, .autocasts_any_float = true,
     .module = "cuda"},
    {"xpu", AMP_FLOAT16, POLICIES_OF_XPU, .module = "opencl"},
    {"mps", AMP_FLOAT16, .policies = POLICIES_OF_MPS},
    {"opencl", AMP_FLOAT16, POLICIES_OF_CUDA, .module = "opencl"},
};
static _Atomic int32_t type_count = 5;

static device_type *find(const char *name, size_t length)
{
    int32_t count = atomic_load_explicit(&type_count, memory_order_acquire);
    for (int32_t i = 0; i < count; i++)
        if (strncmp(types[i].name, name, length) == 0 && types[i].name[length] == '\0')
            return &types[i];
    return NULL;
}

static device_type *fail_unknown(const char *call, const char *name)
{
    char known[MAX_DEVICE_TYPES * (DEVICE_TYPE_NAME_BYTES + 2)];
    int used = 0;
    for (int32_t i = 0; amp_device_type_name(i); i++)
        used += snprintf(known + used, sizeof known - (size_t)used, "%s%s", i ? ", " : "",
                         types[i].name);
    return FAIL_NULL(AMP_ERR_DEVICE, "%s: unknown device type \"%.64s\"; the known ones are %s",
                     call, name, known);
}

/* Up to six digits and nothing else; otherwise -1. */
static int32_t parse_index(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 6 && !text[digits] ? (int32_t)strtol(text, NULL, 10) : -1;
}

device_type *device_type_parse(const char *call, const char *name, int32_t *index)
{
    if (require_pointer(name, call, "the device name") != AMP_OK)
        return NULL;
    size_t length = strcspn(name, ":");
    device_type *type = find(name, length);
    if (!type)
        return fail_unknown(call, name);
    int32_t parsed = name[length] ? parse_index(name + length + 1) : -1;
    if (name[length] && parsed < 0)
        return FAIL_NULL(AMP_ERR_DEVICE, "%s: \"%.64s\" has no valid index; write it as \"%s:0\"",
                         call, name, type->name);
    if (index)
        *index = parsed;
    return type;
}

device_type *device_type_named(const char *name)
{
    return find(name, strlen(name));
}

bool device_type_lacks_autocast(const char *name)
{
    static const char *const lacking[] = {"meta", "lazy", "vulkan", "hip"};
    for (int32_t i = 0; name && i < COUNT_OF(lacking); i++)
        if (strcmp(name, lacking[i]) == 0)
            return !device_type_named(name);
    return false;
}

int32_t device_type_number(const device_type *type)
{
    return (int32_t)(type - types);
}

device_type *device_type_host(void)
{
    return &types[0];
}

const char *amp_device_type_name(int32_t index)
{
    return index >= 0 && index < atomic_load(&type_count) ? types[index].name : NULL;
}

static bool is_valid_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return name[0] >= 'a' && !name[length] && length < DEVICE_TYPE_NAME_BYTES;
}

/* NULL, or why the type cannot be added. */
static const char *add_type(const char *name, amp_dtype autocast_dtype, policy_column policies)
{
    int32_t count = atomic_load(&type_count);
    if (device_type_named(name))
        return "the name is taken";
    if (count == MAX_DEVICE_TYPES)
        return "there are 32 device types already";
    snprintf(types[count].name, sizeof types[count].name, "%s", name);
    types[count].autocast_dtype = autocast_dtype;
    types[count].policies = policies;
    atomic_store(&type_count, count + 1);
    return NULL;
}

amp_status amp_device_type_register(const char *name, amp_dtype autocast_dtype,
                                    const char *policies_like)
{
    const char *call = "device_type_register";
    TRY(require_pointer(name, call, "the name"));
    if (!is_valid_name(name))
        return FAIL(AMP_ERR_DEVICE,
                    "%s: \"%.64s\" is not up to 23 lower-case letters, digits and underscores "
                    "starting with a letter",
                    call, name);
    if (!dtype_is_low(autocast_dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the autocast dtype must be bfloat16 or float16, not %s",
                    call, amp_dtype_name(autocast_dtype));
    const device_type *model = policies_like ? device_type_parse(call, policies_like, NULL) : NULL;
    if (policies_like && !model)
        return AMP_ERR_DEVICE;

    global_lock();
    const char *refusal =
        add_type(name, autocast_dtype, model ? model->policies : POLICIES_OF_CUDA);
    global_unlock();
    return refusal ? FAIL(AMP_ERR_DEVICE, "%s: cannot add \"%s\": %s", call, name, refusal)
                   : AMP_OK;
}
