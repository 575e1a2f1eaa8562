#ifndef AMPKIT_DISPATCH_APPLY_AUTOCAST_H
#define AMPKIT_DISPATCH_APPLY_AUTOCAST_H

#include "dispatch/op.h"

/* Rewrites a validated call as its policy says. The casts belong to the open scope. */
amp_status apply_autocast(op_call *call);

#endif
