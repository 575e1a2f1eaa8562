#include "base/scope.h"

#include "base/memory.h"
#include "base/region.h"
#include "base/thread.h"

#include <stdatomic.h>

/* The frames are a fixed array so that opening a scope cannot run out of memory. A scope
 * past the limit fails, and leaves what it is given to the last real one. */
enum { MAX_SCOPES = 1024, DEPTH_BITS = 24 };

typedef struct scope_frame {
    amp_scope id; /* a serial number over the depth, so that a stale one matches nothing */
    int64_t first_owned;
    uint64_t region_mark;
} scope_frame;

typedef struct scope_stack {
    int32_t depth;
    int32_t floor; /* the scopes below it are hidden from a running callback */
    void **owned;
    int64_t owned_count, owned_capacity;
    scope_frame frames[MAX_SCOPES];
} scope_stack;

static _Thread_local scope_stack scopes;
static _Atomic uint64_t scopes_opened;

bool scope_is_open(void)
{
    return scopes.depth > scopes.floor;
}

static void unwind_to(int32_t depth)
{
    bool has_frame = depth < scopes.depth && depth < MAX_SCOPES;
    scopes.depth = depth;
    if (has_frame) {
        scope_frame ended = scopes.frames[depth];
        region_unwind(ended.region_mark);
        while (scopes.owned_count > ended.first_owned)
            amp_release(scopes.owned[--scopes.owned_count]);
    }
    error_state *error = error_thread_state();
    error->sticky = scope_is_open();
    error->stuck = error->stuck && error->sticky;
}

static void free_scopes(void)
{
    scopes.floor = 0;
    unwind_to(0);
    free((void *)scopes.owned);
    scopes.owned = NULL;
    scopes.owned_capacity = 0;
}

amp_scope amp_scope_begin(void)
{
    int32_t depth = scopes.depth++;
    uint64_t serial = atomic_fetch_add_explicit(&scopes_opened, 1, memory_order_relaxed) + 1;
    amp_scope id = serial << DEPTH_BITS | (uint64_t)depth;
    error_thread_state()->sticky = true;
    if (depth < MAX_SCOPES)
        scopes.frames[depth] = (scope_frame){id, scopes.owned_count, region_mark()};
    else
        error_record(AMP_ERR_STATE,
                     "scope_begin: more than %d scopes are open; is an amp_scope_end() missing?",
                     MAX_SCOPES);
    return id;
}

amp_status scope_close(amp_scope scope)
{
    int32_t depth = (int32_t)(scope & ((1U << DEPTH_BITS) - 1));
    if (depth < scopes.floor || depth >= scopes.depth ||
        (depth < MAX_SCOPES && scopes.frames[depth].id != scope))
        return FAIL(AMP_ERR_STATE, "scope_end: this scope is not open on this thread");
    amp_status status = error_stuck();
    unwind_to(depth);
    return status;
}

void *scope_return(amp_scope scope, void *handle)
{
    require_handle(amp_retain(handle), "scope_return", "the handle");
    if (scope_close(scope) == AMP_OK)
        return scope_adopt(handle);
    amp_release(handle);
    return NULL;
}

/* The user recovers from a sticky error by ending the outermost scope. */
static void count_recovery(amp_status stuck_before)
{
    if (stuck_before != AMP_OK && error_stuck() == AMP_OK)
        error_thread_state()->recoveries++;
}

amp_status amp_scope_end(amp_scope scope)
{
    amp_status stuck = error_stuck();
    amp_status status = scope_close(scope);
    count_recovery(stuck);
    if (status != AMP_OK && scopes.depth == 0)
        error_thread_state()->reported = true;
    return status;
}

void *amp_scope_return(amp_scope scope, void *handle)
{
    amp_status stuck = error_stuck();
    void *result = scope_return(scope, handle);
    count_recovery(stuck);
    return result;
}

void *scope_adopt(void *handle)
{
    scope_stack *stack = &scopes;
    if (!handle || stack->depth == stack->floor)
        return handle;
    if (stack->owned_count == stack->owned_capacity) {
        thread_on_exit(free_scopes);
        if (RESERVE(stack->owned, stack->owned_capacity, stack->owned_count + 1) != AMP_OK) {
            amp_release(handle);
            return NULL;
        }
    }
    stack->owned[stack->owned_count++] = handle;
    return handle;
}

void callback_enter(callback_frame *frame)
{
    error_state *error = error_thread_state();
    *frame = (callback_frame){scopes.floor, region_mark(), *error};
    scopes.floor = scopes.depth;
    error->sticky = error->stuck = false;
}

bool callback_leave(const callback_frame *frame)
{
    unwind_to(scopes.floor);
    region_unwind(frame->region_mark);
    scopes.floor = frame->floor;

    error_state *error = error_thread_state();
    bool recorded = error->serial != frame->error.serial && error->code != AMP_OK;
    if (recorded) /* the callback may have seen it, but its caller has not */
        error->reported = false;
    if (frame->error.stuck)
        *error = frame->error;
    error->sticky = frame->error.sticky;
    error->recoveries = frame->error.recoveries;
    return recorded;
}
