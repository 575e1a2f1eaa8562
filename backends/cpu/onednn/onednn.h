/* Handing a matmul or a convolution to oneDNN, where that is faster than ampkit's own kernels. */
#ifndef AMPKIT_CPU_ONEDNN_H
#define AMPKIT_CPU_ONEDNN_H

#include "cpu/matmul/product.h"

#include <ampkit/backend.h>

/* False, with no error recorded, if ampkit's kernels should compute the product. The result is
 * rounded to out's type only: the caller sees to `precision`. */
bool onednn_matmul(const matmul_product *product, int64_t batch, amp_matmul_mode mode);

/* Likewise for either conv2d primitive. It adds to the launch's counts. */
bool onednn_conv2d(const amp_conv2d_launch *launch, bool filter_grad);

#endif
