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

/* The ops outside the table whose policy a thread has asked for: those that a later registration
 * could change. */
typedef struct policy_reads {
    const struct registration *newest_known;
    char **ops;
    int64_t count, capacity;
    bool is_incomplete; /* memory ran out, so every op counts as read */
} policy_reads;

/* Between these, the thread's reads go into `self`, which starts zeroed. They do not nest. */
void policy_reads_begin(policy_reads *self);
void policy_reads_end(void);

/* An op that was read and has been registered since the beginning, or NULL. */
const char *policy_reads_find_changed(const policy_reads *self);

void policy_reads_destroy(policy_reads *self);

#endif
