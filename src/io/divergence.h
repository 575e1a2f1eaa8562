/* Keeps a diverged run from overwriting its last good checkpoint. */
#ifndef AMPKIT_IO_DIVERGENCE_H
#define AMPKIT_IO_DIVERGENCE_H

#include <ampkit/tensor.h>

/* AMP_ERR_STATE if a weight has inf or NaN, and the file at `path` has it without. Comparing with
 * the file lets through a buffer that is meant to hold them, such as an attention mask. */
amp_status divergence_check(const char *path, const amp_list *weights);

#endif
