/* Scopes, as the library itself uses them. */
#ifndef AMPKIT_BASE_SCOPE_H
#define AMPKIT_BASE_SCOPE_H

#include "base/error.h"

/* Gives the caller's reference to the innermost scope, if one is open. Every public
 * function that returns a new reference ends with this. NULL gives NULL. */
void *scope_adopt(void *handle);

bool scope_is_open(void);

/* End a scope of the library's own. Unlike amp_scope_end() and amp_scope_return(), they do not
 * take an error to have reached the user, and so to have cut an iteration short. */
amp_status scope_close(amp_scope scope);
void *scope_return(amp_scope scope, void *handle);

typedef struct callback_frame {
    int32_t floor;
    uint64_t region_mark;
    error_state error;
} callback_frame;

/* Bracket a user's callback, which then sees no scope open and no error stuck.
 * Leaving closes what it left open, and tells whether it recorded an error. */
void callback_enter(callback_frame *frame);
bool callback_leave(const callback_frame *frame);

#endif
