/* Scopes, as the library itself uses them. */
#ifndef AMPKIT_BASE_SCOPE_H
#define AMPKIT_BASE_SCOPE_H

#include "base/error.h"

/* Gives the caller's reference to the innermost scope, if one is open. Every public
 * function that returns a new reference ends with this. NULL gives NULL. */
void *scope_adopt(void *handle);

bool scope_is_open(void);

/* End a scope of the library's own. Unlike amp_scope_end() and amp_scope_return(), they do not
 * count as the user recovering from an error, which would abandon the scaler's iteration. */
amp_status scope_close(amp_scope scope);
void *scope_return(amp_scope scope, void *handle);

typedef struct callback_frame {
    int32_t floor;
    uint64_t region_mark;
    error_state error;
} callback_frame;

/* Call these around a user's callback, which then sees no scope open and no sticky error. Leaving
 * closes what it left open, and tells whether it recorded an error. */
void callback_enter(callback_frame *frame);
bool callback_leave(const callback_frame *frame);

#endif
