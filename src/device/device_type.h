/* The table of device types. Entries last as long as the process. */
#ifndef AMPKIT_DEVICE_DEVICE_TYPE_H
#define AMPKIT_DEVICE_DEVICE_TYPE_H

#include "base/loader.h"

#include <ampkit/backend.h>

#include <stdatomic.h>

enum { MAX_DEVICE_TYPES = 32, DEVICE_TYPE_NAME_BYTES = 24 };

typedef enum policy_column {
    POLICIES_OF_CPU,
    POLICIES_OF_CUDA,
    POLICIES_OF_XPU,
    POLICIES_OF_MPS,
    POLICY_COLUMNS
} policy_column;

typedef struct device_type {
    char name[DEVICE_TYPE_NAME_BYTES];
    amp_dtype autocast_dtype;
    policy_column policies;
    void (*builtin)(amp_backend *backend); /* attached on first use */
    const char *module;                    /* or else loaded on first use */
    _Atomic(struct attachment *) attachment;
    bool needs_hardware;      /* without it, autocast and the scaler warn and switch off */
    bool autocasts_any_float; /* not only the 16-bit types */

    /* Written under the lock of backend_module.c. */
    bool module_was_tried, module_is_attached;
    bool left_in_parent;   /* this process was forked after that, and lacks the driver's threads */
    loader_reason absence; /* why the module brought no back end */
    const amp_backend_module *loaded_from;
} device_type;

/* Splits "cuda:1" into its type and index, -1 if there is none; `index` may be NULL.
 * NULL, with AMP_ERR_DEVICE, for a name that is malformed or unknown. */
device_type *device_type_parse(const char *call, const char *name, int32_t *index);

/* NULL, with no error, if there is no type of just this name. */
device_type *device_type_named(const char *name);

/* Whether `name` is a type that PyTorch has, and has no autocast for. */
bool device_type_lacks_autocast(const char *name);

/* From 0, and below MAX_DEVICE_TYPES. */
int32_t device_type_number(const device_type *type);

/* The type whose memory is the program's own. */
device_type *device_type_host(void);

#endif
