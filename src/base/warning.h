#ifndef AMPKIT_BASE_WARNING_H
#define AMPKIT_BASE_WARNING_H

#include "base/error.h"

/* Gives a message to the warning handler. Call it with no lock held. */
void warning_emit(amp_warning kind, const char *format, ...) PRINTF_LIKE(2);

#endif
