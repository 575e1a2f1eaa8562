/* Cross-entropy on rows of logits, by a back end's fused primitives or composed. These follow the
 * rules of tensor/launch.h. */
#ifndef AMPKIT_OPS_LOSS_ROWS_H
#define AMPKIT_OPS_LOSS_ROWS_H

#include "ops/rules.h"

/* All are contiguous. A number per row has the type that the logits are computed in. */
typedef struct loss_rows {
    const amp_loss_options *options;
    amp_tensor *logits, *labels;   /* [rows, classes] and [rows] */
    amp_tensor *row_max, *log_sum; /* [rows]: forward writes them, and backward reads them */
} loss_rows;

/* Each writes its last argument. */
amp_status loss_rows_forward(const loss_rows *self, amp_tensor *losses);
amp_status loss_rows_backward(const loss_rows *self, amp_tensor *row_grads,
                              amp_tensor *grad_logits);

/* Writes the rows' `losses` to `result`, reduced as asked. A mean leaves out the ignored rows. */
amp_status loss_rows_reduce(const amp_loss_options *options, amp_tensor *labels, amp_tensor *losses,
                            amp_tensor *result);

/* The gradient of each row's loss, from that of the reduced one. */
amp_tensor *loss_rows_spread(const amp_loss_options *options, amp_tensor *labels, amp_tensor *grad,
                             amp_dtype compute);

amp_status require_labels(const char *call, const amp_tensor *labels);

typedef struct row_range {
    int64_t first, count;
} row_range;

/* A view of part of the first dimension. */
static inline amp_tensor *rows_in(const amp_tensor *tensor, row_range rows)
{
    if (!tensor)
        return NULL;
    tensor_layout layout = layout_narrowed(&tensor->layout, 0, rows.first, rows.count);
    return tensor_alias(tensor, &layout);
}

#endif
