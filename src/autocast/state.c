#include "autocast/state.h"

#include "base/object.h"
#include "base/options.h"
#include "base/region.h"
#include "base/scope.h"
#include "base/warning.h"
#include "device/device.h"
#include "formats/dtype.h"
#include "raw/matmul_mode.h"

/* What one region sets, and so what it saves. */
typedef struct settings {
    const device_type *type;
    amp_dtype dtype;
    amp_matmul_mode matmul;
    bool enabled, cache_disabled;
    amp_autocast_state *whole; /* retained; saved in place of the rest when a state is entered */
} settings;

struct amp_autocast_state {
    object object;
    autocast_state state;
    const device_type *only; /* NULL: every type, and the cache flag */
};

_Static_assert(sizeof(settings) <= REGION_SAVED_BYTES, "a region must hold the settings");

static const amp_autocast_options defaults = {.enabled = true};
static _Thread_local autocast_state state;
static _Thread_local int64_t open_regions;

autocast_state *autocast_thread_state(void)
{
    return &state;
}

bool autocast_is_enabled(const device_type *type)
{
    return (state.enabled_types >> device_type_number(type) & 1) != 0;
}

amp_dtype autocast_dtype_in(const autocast_state *any, const device_type *type)
{
    amp_dtype chosen = any->dtypes[device_type_number(type)];
    return chosen == AMP_DTYPE_DEFAULT ? type->autocast_dtype : chosen;
}

amp_dtype autocast_dtype(const device_type *type)
{
    return autocast_dtype_in(&state, type);
}

void autocast_hold_cache(void)
{
    open_regions++;
}

void autocast_release_cache(void)
{
    if (--open_regions == 0)
        amp_clear_autocast_cache();
}

uint32_t autocast_suspend(void)
{
    uint32_t suspended = state.enabled_types;
    state.enabled_types = 0;
    return suspended;
}

void autocast_resume(uint32_t suspended)
{
    state.enabled_types = suspended;
}

static void set_enabled(const device_type *type, bool enabled)
{
    uint32_t bit = (uint32_t)1 << device_type_number(type);
    state.enabled_types = enabled ? state.enabled_types | bit : state.enabled_types & ~bit;
}

static void install(const settings *next)
{
    set_enabled(next->type, next->enabled);
    state.dtypes[device_type_number(next->type)] = next->dtype;
    state.matmul = next->matmul;
    state.cache_disabled = next->cache_disabled;
}

static void install_captured(const amp_autocast_state *captured)
{
    autocast_state before = state;
    state = captured->state;
    if (captured->only) {
        settings part = {captured->only,        autocast_dtype(captured->only),
                         state.matmul,          autocast_is_enabled(captured->only),
                         before.cache_disabled, NULL};
        state = before;
        install(&part);
    }
    state.overrides = amp_retain(captured->state.overrides);
    amp_release(before.overrides);
}

static void leave_region(const void *saved)
{
    const settings *before = saved;
    if (before->whole)
        install_captured(before->whole);
    else
        install(before);
    amp_release(before->whole);
    autocast_release_cache();
}

static device_type *find_type(const char *call, const char *name, int32_t *index)
{
    if (device_type_lacks_autocast(name))
        return FAIL_NULL(AMP_ERR_DEVICE, "%s: device type \"%s\" has no autocast", call, name);
    return device_type_parse(call, name, index);
}

static bool accepts_dtype(const device_type *type, amp_dtype dtype)
{
    if (type->autocasts_any_float ? amp_dtype_is_floating(dtype) : dtype_is_low(dtype))
        return true;
    warning_emit(AMP_WARNING_USAGE,
                 "autocast on %s takes bfloat16 or float16, not %s, so this region is disabled",
                 type->name, amp_dtype_name(dtype));
    return false;
}

static amp_status resolve(const char *name, amp_autocast_options *options, device_type **found)
{
    const char *call = "autocast";
    int32_t index = -1;
    device_type *type = *found = find_type(call, name, &index);
    if (!type)
        return error_last();
    if (options->dtype == AMP_DTYPE_DEFAULT)
        options->dtype = autocast_dtype(type);
    TRY(dtype_check(call, options->dtype));
    TRY(matmul_mode_check(call, options->matmul));
    if ((uint32_t)options->cache_enabled > AMP_OFF)
        return FAIL(AMP_ERR_ARGUMENT, "%s: cache_enabled is %d, not AMP_INHERIT, AMP_ON or AMP_OFF",
                    call, (int)options->cache_enabled);

    if (options->matmul == AMP_MATMUL_DEFAULT)
        options->matmul = amp_get_autocast_matmul_mode();
    if (options->cache_enabled == AMP_INHERIT)
        options->cache_enabled = state.cache_disabled ? AMP_OFF : AMP_ON;
    if (options->enabled && device_warn_if_missing(type, index, "autocast")) {
        options->enabled = false;
    } else if (options->enabled && !accepts_dtype(type, options->dtype)) {
        options->enabled = false;
        options->dtype = autocast_dtype(type);
    }
    return AMP_OK;
}

static amp_status enter_region(const char *name, const amp_autocast_options *their_options)
{
    amp_autocast_options options = defaults;
    device_type *type = NULL;
    TRY(sized_read("autocast", &options, sizeof options, their_options));
    TRY(resolve(name, &options, &type));
    settings before = {
        type, autocast_dtype(type), state.matmul, autocast_is_enabled(type), state.cache_disabled,
        NULL};
    TRY(region_open(leave_region, &before, sizeof before));
    autocast_hold_cache();
    install(&(settings){type, options.dtype, options.matmul, options.enabled,
                        options.cache_enabled == AMP_OFF, NULL});
    return AMP_OK;
}

void amp_autocast_options_init(amp_autocast_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status amp_autocast_begin_with(const char *type_name, const amp_autocast_options *options)
{
    amp_status status = enter_region(type_name, options);
    return status == AMP_OK ? AMP_OK : region_failed(leave_region, status);
}

amp_status amp_autocast_begin(const char *type_name, amp_dtype dtype)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.dtype = dtype;
    return amp_autocast_begin_with(type_name, &options);
}

amp_status amp_autocast_end(void)
{
    if (!region_close(leave_region))
        return FAIL(AMP_ERR_STATE, "autocast_end: no autocast region is open on this thread");
    return AMP_OK;
}

static void destroy_captured(void *self)
{
    amp_release(((amp_autocast_state *)self)->state.overrides);
}

static amp_autocast_state *capture(const device_type *only)
{
    amp_autocast_state *captured = object_new(sizeof *captured, destroy_captured);
    if (captured) {
        captured->state = state;
        captured->only = only;
        amp_retain(state.overrides);
    }
    return captured;
}

amp_autocast_state *amp_autocast_capture(const char *type_name)
{
    const device_type *only = type_name ? find_type("autocast_capture", type_name, NULL) : NULL;
    return type_name && !only ? NULL : scope_adopt(capture(only));
}

static amp_status enter_captured(const amp_autocast_state *captured)
{
    TRY(require_handle(captured, "autocast_enter", "the state"));
    settings before = {.whole = capture(captured->only)};
    if (!before.whole || region_open(leave_region, &before, sizeof before) != AMP_OK) {
        amp_release(before.whole);
        return AMP_ERR_MEMORY;
    }
    autocast_hold_cache();
    install_captured(captured);
    return AMP_OK;
}

amp_status amp_autocast_begin_from(amp_autocast_state *captured)
{
    amp_status status = enter_captured(captured);
    return status == AMP_OK ? AMP_OK : region_failed(leave_region, status);
}

amp_status amp_autocast_resolve(const char *type_name, amp_autocast_options *options)
{
    amp_autocast_options ours = defaults;
    device_type *type = NULL;
    TRY(require_pointer(options, "autocast_resolve", "the options"));
    TRY(sized_read("autocast", &ours, sizeof ours, options));
    TRY(resolve(type_name, &ours, &type));
    sized_init(options, options->size, &ours, sizeof ours);
    return AMP_OK;
}

bool amp_is_autocast_available(const char *type_name)
{
    return !device_type_lacks_autocast(type_name) &&
           device_type_parse("is_autocast_available", type_name, NULL);
}

bool amp_is_autocast_enabled(const char *type_name)
{
    const device_type *type = find_type("is_autocast_enabled", type_name, NULL);
    return type && autocast_is_enabled(type);
}

amp_status amp_set_autocast_enabled(const char *type_name, bool enabled)
{
    const device_type *type = find_type("set_autocast_enabled", type_name, NULL);
    if (!type)
        return error_last();
    set_enabled(type, enabled);
    return AMP_OK;
}

amp_dtype amp_get_autocast_dtype(const char *type_name)
{
    const device_type *type = find_type("get_autocast_dtype", type_name, NULL);
    return type ? autocast_dtype(type) : AMP_DTYPE_DEFAULT;
}

amp_status amp_set_autocast_dtype(const char *type_name, amp_dtype dtype)
{
    const device_type *type = find_type("set_autocast_dtype", type_name, NULL);
    if (!type)
        return error_last();
    if (dtype != AMP_DTYPE_DEFAULT)
        TRY(dtype_check("set_autocast_dtype", dtype));
    state.dtypes[device_type_number(type)] = dtype;
    return AMP_OK;
}

amp_matmul_mode amp_get_autocast_matmul_mode(void)
{
    return matmul_mode_resolve(state.matmul, AMP_MATMUL_FAST);
}

bool amp_is_autocast_cache_enabled(void)
{
    return !state.cache_disabled;
}

void amp_set_autocast_cache_enabled(bool enabled)
{
    state.cache_disabled = !enabled;
}
