/* The one autocast policy table. */
#ifndef AMPKIT_RAW_POLICY_H
#define AMPKIT_RAW_POLICY_H

#include "device/device_type.h"

typedef struct policy_row {
    const char *op;
    amp_policy in[POLICY_COLUMNS];
} policy_row;

extern const policy_row policy_table[];
extern const int32_t policy_table_length;

/* Whether the table has the op, or a user has registered it. */
bool policy_is_listed(const char *op);

/* Whether a user has. */
bool policy_is_registered(const char *op);

amp_policy policy_of(const char *op, const device_type *type, amp_dtype low_dtype);

/* Another value after each amp_policy_register(). */
const void *policy_latest_registration(void);

#endif
