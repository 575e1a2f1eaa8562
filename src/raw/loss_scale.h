/* The scaler's state machine. Its numbers live on a device and change there, so that an
 * update waits for nothing. The raw scaler is this on the CPU. */
#ifndef AMPKIT_RAW_LOSS_SCALE_H
#define AMPKIT_RAW_LOSS_SCALE_H

#include "device/device.h"

typedef struct loss_scale {
    amp_scaler_options options;
    amp_scaler_state state; /* its scale and trackers are current only until it moves to a device */
    device *device;         /* NULL until it moves to one */
    pool_block *cells;
} loss_scale;

amp_status loss_scale_init(const char *call, loss_scale *self, const amp_scaler_options *options);
void loss_scale_destroy(loss_scale *self);

/* Moves the state to `target`, once. The four calls after this one need that. */
amp_status loss_scale_place(loss_scale *self, device *target);

/* The scale: one float32. */
amp_buffer loss_scale_value(const loss_scale *self);

/* Ends an iteration. `overflow` is one float32 on the device, 0 or 1. */
amp_status loss_scale_update(loss_scale *self, amp_buffer overflow);

/* Replaces the scale alone. */
amp_status loss_scale_set_value(const char *call, loss_scale *self, double scale);

/* Waits. AMP_ERR_OVERFLOW, once, if an update could not back off any further. */
amp_status loss_scale_check_floor(const char *call, loss_scale *self);

/* These wait. A disabled scaler reads as scale 1, and ignores a new state. */
amp_status loss_scale_get_state(const loss_scale *self, amp_scaler_state *state);
amp_status loss_scale_set_state(const char *call, loss_scale *self, const amp_scaler_state *state);

#endif
