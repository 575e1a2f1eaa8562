/* ampkit: automatic mixed precision for training.
 *
 *     amp_scope step = amp_scope_begin();
 *     amp_autocast_begin("cpu", AMP_DTYPE_DEFAULT);
 *     amp_tensor *loss = amp_mse_loss(amp_forward(net, x), y);
 *     amp_autocast_end();
 *     amp_backward(amp_scaler_scale(scaler, loss));
 *     amp_scaler_step(scaler, optimizer);
 *     amp_scaler_update(scaler);
 *     amp_optimizer_zero_grad(optimizer);
 *     if (amp_scope_end(step) != AMP_OK)
 *         fprintf(stderr, "%s\n", amp_error_message());
 *
 * Read core.h first: its rules of ownership and errors hold for every call.
 * A program that keeps its own buffers needs only raw.h. This header leaves out
 * backend.h and library.h, which are for authors of back ends and libraries,
 * and train.h, which has models, tokenizers and the trainer.
 */
#ifndef AMPKIT_AMPKIT_H
#define AMPKIT_AMPKIT_H

#include <ampkit/autocast.h>
#include <ampkit/autograd.h>
#include <ampkit/conv.h>
#include <ampkit/core.h>
#include <ampkit/device.h>
#include <ampkit/distributed.h>
#include <ampkit/dlpack.h>
#include <ampkit/dtype.h>
#include <ampkit/files.h>
#include <ampkit/float8.h>
#include <ampkit/function.h>
#include <ampkit/graph.h>
#include <ampkit/monitor.h>
#include <ampkit/nn.h>
#include <ampkit/ops.h>
#include <ampkit/optim.h>
#include <ampkit/quant.h>
#include <ampkit/random.h>
#include <ampkit/raw.h>
#include <ampkit/safetensors.h>
#include <ampkit/scaler.h>
#include <ampkit/tensor.h>
#include <ampkit/torch_layout.h>
#include <ampkit/training_state.h>
#include <ampkit/transformer.h>

#endif
