/* Handing a matmul or a convolution to oneDNN, where that is faster than ampkit's own kernels. */
#ifndef AMPKIT_CPU_ONEDNN_H
#define AMPKIT_CPU_ONEDNN_H

#include "cpu/matmul/engine.h"

extern const matmul_engine onednn_engine;

/* Whether it should get the convolution, given that the images have their channels last or not. */
bool onednn_wants_conv2d(const amp_conv2d_launch *launch, bool has_channels_last);

/* For either conv2d primitive. False, with no error recorded, if ampkit's kernels should compute
 * it. It adds to the launch's counts. */
bool onednn_conv2d(const amp_conv2d_launch *launch, bool filter_grad);

#endif
