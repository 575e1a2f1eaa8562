#include "base/region.h"
#include "base/scope.h"

#include <ampkit/autograd.h>

static _Thread_local bool grad_disabled;

static void leave_region(const void *saved)
{
    grad_disabled = *(const bool *)saved;
}

amp_status amp_no_grad_begin(void)
{
    TRY(region_open(leave_region, &grad_disabled, sizeof grad_disabled));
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
