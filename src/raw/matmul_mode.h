#ifndef AMPKIT_RAW_MATMUL_MODE_H
#define AMPKIT_RAW_MATMUL_MODE_H

#include <ampkit/raw.h>

/* AMP_ERR_ARGUMENT unless `mode` is one of the enum's values. */
amp_status matmul_mode_check(const char *call, amp_matmul_mode mode);

/* `mode` if one was chosen; else what AMPKIT_MATMUL says; else `fallback`. */
amp_matmul_mode matmul_mode_resolve(amp_matmul_mode mode, amp_matmul_mode fallback);

#endif
