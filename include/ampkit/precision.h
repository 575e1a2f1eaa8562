/* The precisions that a model can train or run in, by name. */
#ifndef AMPKIT_PRECISION_H
#define AMPKIT_PRECISION_H

#include <ampkit/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each name in turn, "fp32" first, then NULL. Static strings. */
AMP_API const char *amp_precision_name(int32_t index);

typedef struct amp_precision_info {
    size_t size;
    const char *name;   /* static */
    amp_dtype autocast; /* AMP_DTYPE_DEFAULT for none */
    bool needs_scaler;
    bool has_recipe; /* linear layers use the quant.h recipe of this name, unless float8 */
    bool is_float8;  /* its layers are set up by an amp_float8_config */
    bool is_int8;    /* int8, in which the last layer has the recipe too */
} amp_precision_info;

/* A NULL name stands for the precision that `device` autocasts to; otherwise the device is not
 * read. AMP_ERR_ARGUMENT for an unknown name, and AMP_ERR_DEVICE for an unknown type of device. */
AMP_API amp_status amp_precision_get_info(const char *name, const char *device,
                                          amp_precision_info *info, size_t size);

#ifdef __cplusplus
}
#endif

#endif
