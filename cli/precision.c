#include "precision.h"

#include "names.h"

const precision_def precisions[] = {
    {"fp32", AMP_DTYPE_DEFAULT, .needs_scaler = false},
    {"bf16", AMP_BFLOAT16, .needs_scaler = false},
    {"fp16", AMP_FLOAT16, .needs_scaler = true},
    {"fp8", AMP_BFLOAT16, .has_recipe = true, .takes_fp8_flags = true},
    {"int8", AMP_BFLOAT16, .has_recipe = true, .is_int8 = true, .only_by_name = true},
    {"int8-backward", AMP_BFLOAT16, .has_recipe = true, .is_int8 = true, .only_by_name = true},
    {"blockwise", AMP_BFLOAT16, .has_recipe = true, .only_by_name = true},
    {"mxfp8", AMP_BFLOAT16, .has_recipe = true, .only_by_name = true},
    {"nvfp4", AMP_BFLOAT16, .has_recipe = true, .only_by_name = true},
};

const char *precision_name(int index)
{
    return index < COUNT_OF(precisions) ? precisions[index].name : NULL;
}

const precision_def *precision_named(const char *name)
{
    int index = names_find(precision_name, name);
    return index < 0 ? NULL : &precisions[index];
}

const precision_def *precision_for(amp_dtype dtype)
{
    for (int i = 0; i < COUNT_OF(precisions); i++)
        if (precisions[i].autocast == dtype)
            return &precisions[i];
    return &precisions[0];
}
