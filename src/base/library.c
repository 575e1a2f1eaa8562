#include <ampkit/library.h>

#include "base/loader.h"
#include "base/object.h"
#include "base/options.h"
#include "base/scope.h"
#include "base/warning.h"

_Static_assert(sizeof(object) <= sizeof(amp_handle), "an amp_handle is room for an object");

void *amp_handle_new(size_t bytes, void (*destroy)(void *self))
{
    if (bytes < sizeof(amp_handle))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "%s: %zu bytes cannot hold an amp_handle", __func__,
                         bytes);
    return scope_adopt(object_new(bytes, destroy ? destroy : object_holds_nothing));
}

amp_status amp_handle_check(const void *handle, const char *call, const char *argument)
{
    return require_handle(handle, call ? call : __func__, argument ? argument : "the handle");
}

amp_status amp_options_write(const char *call, void *theirs, size_t their_size, const void *ours,
                             size_t our_size)
{
    TRY(require_pointer(call, __func__, "call"));
    TRY(require_pointer(ours, __func__, "ours"));
    return sized_write(call, theirs, their_size, ours, our_size);
}

amp_status amp_options_read(const char *call, void *ours, size_t our_size, const void *theirs)
{
    TRY(require_pointer(call, __func__, "call"));
    TRY(require_pointer(ours, __func__, "ours"));
    return sized_read(call, ours, our_size, theirs);
}

amp_status amp_error_stuck(void)
{
    return error_stuck();
}

amp_status amp_run_callback(void (*callback)(void *argument), void *argument)
{
    if (!callback)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the callback is NULL", __func__);
    callback_frame frame;
    callback_enter(&frame);
    callback(argument);
    if (!callback_leave(&frame))
        return AMP_OK;
    return amp_error_set(error_last(), amp_error_message()); /* again, so that it sticks here */
}

void amp_warn(const char *message)
{
    if (message)
        warning_emit(AMP_WARNING_USAGE, "%s", message);
}

const void *amp_optional_symbol(const char *name, const char *symbol)
{
    if (require_pointer(name, __func__, "name") != AMP_OK ||
        require_pointer(symbol, __func__, "symbol") != AMP_OK)
        return NULL;
    loader_reason why;
    const void *found = loader_open_module(name, symbol, &why);
    return found ? found : FAIL_NULL(AMP_ERR_UNSUPPORTED, "%s", why.text);
}
