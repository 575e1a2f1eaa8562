#include "precision.h"

#include "names.h"

const precision_def precisions[] = {
    {"fp32", AMP_DTYPE_DEFAULT, .needs_scaler = false},
    {"bf16", AMP_BFLOAT16, .needs_scaler = false},
    {"fp16", AMP_FLOAT16, .needs_scaler = true},
    {"fp8", AMP_BFLOAT16, .has_float8_layers = true},
};

const char *precision_name(int index)
{
    return index < COUNT_OF(precisions) ? precisions[index].name : NULL;
}

const precision_def *precision_for(amp_dtype dtype)
{
    for (int i = 0; i < COUNT_OF(precisions); i++)
        if (precisions[i].autocast == dtype)
            return &precisions[i];
    return &precisions[0];
}
