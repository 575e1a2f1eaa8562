#include "raw/reduction.h"

#include "base/scope.h"

amp_status reduce_overflow(const char *call, const amp_scaler_options *options, bool *overflow)
{
    if (!options->reduce_overflow)
        return AMP_OK;
    bool anywhere = *overflow;
    callback_frame frame;
    callback_enter(&frame);
    amp_status status = options->reduce_overflow(&anywhere, options->user_data);
    bool said_why = callback_leave(&frame);
    *overflow = *overflow || anywhere || status != AMP_OK;
    if (status == AMP_OK)
        return AMP_OK;
    return FAIL(status, "%s: reduce_overflow failed: %s", call,
                said_why ? amp_error_message() : "it recorded no error");
}
