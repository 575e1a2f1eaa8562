/* Devices: what a back end brings when it is attached to a type. They are never freed. */
#ifndef AMPKIT_DEVICE_DEVICE_H
#define AMPKIT_DEVICE_DEVICE_H

#include "base/pool.h"
#include "device/device_type.h"
#include "formats/dtype.h"

typedef struct device {
    char name[DEVICE_TYPE_NAME_BYTES + 12];
    device_type *type;
    const amp_backend *backend;
    amp_backend_device ref; /* the first argument of the back end's functions */
    pool memory;
} device;

/* The device called `name`; a bare type means its first. NULL with an error if there is none. */
device *device_find(const char *call, const char *name);

/* The CPU. NULL only if memory ran out on first use. */
device *device_host(void);

/* Whether a request for `type` at `index` (-1: none given) has to be switched off because there is
 * no hardware. Warns, naming `feature`, when it does. */
bool device_warn_if_missing(device_type *type, int32_t index, const char *feature);

/* Checks on a back end that is about to be attached. The last copies its table. */
amp_status device_require_version(const char *call, int32_t version);
amp_status device_require_no_backend(const char *call, device_type *type);
amp_status device_read_table(const char *call, amp_backend *ours, const amp_backend *theirs);

static inline bool device_has(const device *self, amp_backend_flag flag)
{
    return (self->backend->flags & flag) != 0;
}

/* Whether its kernels may be given the type. It can store any as bytes. */
static inline bool device_reads(const device *self, amp_dtype dtype)
{
    return (dtype_traits_of(dtype)->backend_flag & ~self->backend->flags) == 0;
}

/* The widest floating-point type that it computes in. */
static inline amp_dtype device_widest_float(const device *self)
{
    return device_has(self, AMP_BACKEND_FLOAT64) ? AMP_FLOAT64 : AMP_FLOAT32;
}

/* Calls a function of the back end. A failure is recorded even if the back end forgot to. */
#define DEVICE_CALL(self, function, ...)                                                           \
    device_outcome(self, #function, DEVICE_ENTER(self, function, __VA_ARGS__))

/* The same for a fused primitive: AMP_ERR_UNSUPPORTED, with no error, means "compose it". */
#define DEVICE_CALL_FUSED(self, function, launch)                                                  \
    ((self)->backend->function                                                                     \
         ? device_fused_outcome(self, #function, DEVICE_ENTER(self, function, launch))             \
         : AMP_ERR_UNSUPPORTED)

#define DEVICE_ENTER(self, function, ...)                                                          \
    ((self)->type->left_in_parent ? device_fail_forked(self)                                       \
     : device_lacks_operand()     ? amp_error_code()                                               \
                                  : (self)->backend->function((self)->ref, __VA_ARGS__))

/* Records that an operand has no memory. The thread launches nothing while that error is sticky. */
void device_note_missing_operand(void);
bool device_lacks_operand(void);

amp_status device_fail_forked(const device *self);

amp_status device_outcome(const device *self, const char *function, amp_status status);

static inline amp_status device_fused_outcome(const device *self, const char *function,
                                              amp_status status)
{
    return status == AMP_ERR_UNSUPPORTED ? status : device_outcome(self, function, status);
}

/* Adds to the process's counts, for a fused primitive that multiplies. */
void device_count_matmul(const amp_matmul_stats *counts);

/* Launches a matmul and adds to the process's counts. */
amp_status device_matmul(device *self, amp_matmul_launch *launch);

#endif
