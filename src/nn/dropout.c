#include "base/memory.h"
#include "nn/module.h"

#include <ampkit/random.h>

static amp_tensor *dropout_forward(amp_module *self, amp_tensor *x, void *p)
{
    return amp_dropout(x, self->training ? *(const double *)p : 0, amp_default_generator());
}

amp_module *amp_nn_dropout(double p)
{
    if (!(p >= 0 && p <= 1))
        return FAIL_NULL(AMP_ERR_ARGUMENT, "nn_dropout: p is %g; it must be from 0 to 1", p);
    double *kept = memory_new(1, sizeof *kept);
    if (!kept)
        return NULL;
    *kept = p;
    amp_module *layer = amp_module_new(&(amp_module_def){sizeof(amp_module_def), "dropout",
                                                         dropout_forward, free, .user_data = kept});
    if (!layer)
        free(kept);
    return layer;
}
