/* Writing a model for transformers or PEFT. */
#ifndef AMPKIT_EXPORT_H
#define AMPKIT_EXPORT_H

#include <ampkit/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_export_options {
    size_t size;
    /* Of the weights: float32, bfloat16 or float16. AMP_DTYPE_DEFAULT loses nothing that was
     * trained: it is float32 under LoRA, and else the model's own. */
    amp_dtype dtype;
    bool adapter;   /* false, for the whole model with any adapter merged; true, for PEFT */
    bool overwrite; /* false; true lets it replace the files of a model that is in the folder */
} amp_export_options;

/* Fills in the defaults. */
AMP_API void amp_export_options_init(amp_export_options *options, size_t size);

/* Checks that an export to `folder` could succeed, given its contents and permissions, and writes
 * nothing. AMP_ERR_STATE if it would replace a file and may not; AMP_ERR_IO if it cannot write;
 * AMP_ERR_DTYPE for another dtype; AMP_ERR_ARGUMENT for a folder in the hub's cache. */
AMP_API amp_status amp_export_check(const char *folder, const amp_export_options *options);

/* Writes the configuration, the weights and the tokenizer into `folder`, which is made if need be.
 * The model does not change, and only one tensor at a time is held beside it. After a failure the
 * folder is as it was.
 *
 * Fails as amp_export_check(), and with AMP_ERR_OVERFLOW for a weight that is not finite in the
 * dtype. For an adapter, AMP_ERR_STATE if the model has none or if its base model was not loaded
 * from a file. */
AMP_API amp_status amp_model_export_with(amp_model *model, const char *folder,
                                         const amp_export_options *options);

/* The same with the default options. */
AMP_API amp_status amp_model_export(amp_model *model, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
