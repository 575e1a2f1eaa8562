/* Trace hooks: how a compiled call on this thread takes over the launching of ops, and is told of
 * the work that is done outside them. */
#ifndef AMPKIT_TENSOR_TRACE_HOOKS_H
#define AMPKIT_TENSOR_TRACE_HOOKS_H

#include <ampkit/function.h>
#include <ampkit/random.h>

struct node_group;
struct op_call;

typedef struct trace_hooks {
    /* Whether the op's launch can be deferred. Its outputs are then made by
     * tensor_new_deferred(). */
    bool (*defers)(const struct op_call *call);
    /* Records the op. Unless its outputs are deferred, it runs what is pending and then `launch`.
     */
    amp_status (*op)(const struct op_call *call, amp_tensor *const *outputs,
                     amp_status (*launch)(const struct op_call *, amp_tensor *const *));
    /* Records one of autocast's casts. `to` is deferred, or else already has its value. */
    amp_status (*cast)(amp_tensor *from, amp_tensor *to);
    /* Its memory is about to be used: by `call`, for the host, or by a launch if that is NULL. */
    amp_status (*accessed)(const amp_tensor *tensor, const char *call);
    /* What a new autograd node belongs to. Borrowed; it may be NULL. */
    struct node_group *(*node_group)(void);
    /* Called before and after a custom function, which may read values without a graph break. */
    void (*custom_function)(bool starts);

    /* These matter only where later calls are to skip the function. */
    void (*aliased)(const amp_tensor *alias, const amp_tensor *source);
    void (*destroyed)(const amp_tensor *tensor);
    void (*drew)(amp_generator *generator, int64_t words, uint64_t seed, uint64_t position);
    /* Reports something that replaying the ops alone would leave out, phrased as "it ...". */
    void (*graph_break)(const char *what);
} trace_hooks;

/* NULL unless this thread is in a compiled call, or in the backward of one. */
extern _Thread_local const trace_hooks *thread_trace_hooks;

/* As in TRACE_HOOK(destroyed(tensor)). */
#define TRACE_HOOK(report) (thread_trace_hooks ? (void)thread_trace_hooks->report : (void)0)

#endif
