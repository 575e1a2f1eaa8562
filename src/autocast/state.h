/* The thread's autocast state. */
#ifndef AMPKIT_AUTOCAST_STATE_H
#define AMPKIT_AUTOCAST_STATE_H

#include "device/device_type.h"

#include <ampkit/autocast.h>

/* All zero at a thread's start. */
typedef struct autocast_state {
    uint32_t enabled_types;             /* a bit for each device type's number */
    amp_dtype dtypes[MAX_DEVICE_TYPES]; /* AMP_DTYPE_DEFAULT: the type's own */
    amp_matmul_mode matmul;
    bool cache_disabled;
    struct override *overrides; /* retained; the innermost */
} autocast_state;

autocast_state *autocast_thread_state(void);

bool autocast_is_enabled(const device_type *type);
amp_dtype autocast_dtype(const device_type *type);
amp_dtype autocast_dtype_in(const autocast_state *any, const device_type *type);

/* These count the weight cache's users, one for each open region. It is emptied at zero. */
void autocast_hold_cache(void);
void autocast_release_cache(void);

/* Switches every device type off, until autocast_resume() gets the value back. */
uint32_t autocast_suspend(void);
void autocast_resume(uint32_t suspended);

#endif
