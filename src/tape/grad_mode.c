#include "base/error.h"
#include "base/region.h"

#include <ampkit/autograd.h>

static _Thread_local bool grad_disabled;

static void leave_region(const void *saved)
{
    grad_disabled = *(const bool *)saved;
}

amp_status amp_no_grad_begin(void)
{
    amp_status status = region_open(leave_region, &grad_disabled, sizeof grad_disabled);
    if (status != AMP_OK)
        return region_failed(leave_region, status);
    grad_disabled = true;
    return AMP_OK;
}

amp_status amp_no_grad_end(void)
{
    if (!region_close(leave_region))
        return FAIL(AMP_ERR_STATE, "no_grad_end: no such region is open on this thread");
    return AMP_OK;
}

bool amp_is_grad_enabled(void)
{
    return !grad_disabled;
}

void amp_set_grad_enabled(bool enabled)
{
    grad_disabled = !enabled;
}
