/* One trace of a function: its guards, and what to do in its place while they hold. */
#ifndef AMPKIT_GRAPH_TRACE_H
#define AMPKIT_GRAPH_TRACE_H

#include "engine/context.h"
#include "graph/stage.h"

/* What a tensor that is handed to the user has, besides the elements that its operand names. */
typedef struct handover {
    int32_t input; /* if it is that very input, and so needs nothing else; or ABSENT */
    int32_t port;
    int32_t same_as; /* an earlier one in its list, or ABSENT */
    bool is_view;
    bool is_outdated; /* a view that ops refuse */
} handover;

/* A user's function, which a replay calls again. */
typedef struct traced_call {
    user_function *function; /* with `user_data` to make copies of */
    amp_autocast_state *autocast;
    bool grad_enabled;
    handover *inputs;
    int32_t first_port; /* of its outputs */
} traced_call;

typedef struct trace {
    guards guards;
    char reason[REASON_BYTES];
    char obstacle[REASON_BYTES]; /* unless it is empty, the rest is too */
    _Atomic int64_t replays;

    routine forward; /* from the guarded tensors, whose ports have their numbers in `input_ports` */
    int32_t *input_ports;
    handover *outputs;
    int32_t port_count, draw_count;
    stage **stages;
    int64_t stage_count, stage_capacity;
    traced_call *calls;
    int64_t call_count, call_capacity;
} trace;

typedef struct capture_options {
    const user_function *function;
    bool optimizes;
    bool must_succeed; /* an obstacle is an error */
    atomic_bool *has_warned;
} capture_options;

/* These need an open scope, and return a list of the outputs that it owns. */

/* Calls the function and fills in a zeroed trace, which is of no use if this fails. */
amp_list *trace_capture(trace *self, const capture_options *options, amp_tensor *const *arguments,
                        int32_t count);

/* The guards must hold. */
amp_list *trace_replay(trace *self, amp_tensor *const *arguments);

/* Only calls the function. */
amp_list *call_eagerly(const user_function *function, amp_tensor *const *arguments, int32_t count);

/* Describes a new call of a user's function. False if its `user_data` cannot be copied. */
bool function_copy(const amp_function *original, amp_function *copy);

/* Warns, unless that has been done; or fails, if it must. */
amp_status report_eager(const capture_options *options, const char *obstacle);

void trace_destroy(trace *self);

#endif
