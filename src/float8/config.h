#ifndef AMPKIT_FLOAT8_CONFIG_H
#define AMPKIT_FLOAT8_CONFIG_H

#include <ampkit/float8.h>

/* Reads and checks a caller's configuration, which may be NULL. */
amp_status float8_config_read(const char *call, amp_float8_config *ours,
                              const amp_float8_config *theirs);

static inline bool operand_is_quantized(amp_float8_operand operand)
{
    return operand.scaling != AMP_SCALING_DISABLED;
}

#endif
