/* What a trace must hear of besides ops, which reach it through the dispatcher's observer hook.
 * Whatever reaches a tensor's memory is reported, so that work which a trace does not understand
 * stops it, and is never left out of a graph unseen. */
#ifndef AMPKIT_TENSOR_WITNESS_H
#define AMPKIT_TENSOR_WITNESS_H

#include <ampkit/function.h>
#include <ampkit/random.h>

struct node;

typedef struct witness {
    void (*aliased)(const amp_tensor *alias, const amp_tensor *source);
    void (*destroyed)(const amp_tensor *tensor);
    /* A new tensor, whose elements will come from nothing but the host's arguments; or NULL. */
    void (*constant)(const amp_tensor *tensor);
    /* Its shape, type or device was asked for. */
    void (*queried)(const amp_tensor *tensor);
    /* Its memory is about to be used: by `call`, for the host, or by a launch if that is NULL. */
    amp_status (*reached)(const amp_tensor *tensor, const char *call);
    /* Its gradient, or its need of one, is about to be read or set. Returns the tensor that keeps
     * it. */
    amp_tensor *(*grad_keeper)(amp_tensor *tensor);

    void (*drew)(amp_generator *generator, int64_t words, uint64_t seed, uint64_t position);
    /* What runs next depends on these bytes of the handle `owner`. The texts last as they do. */
    void (*depends_on)(const void *owner, const char *name, const void *state, size_t bytes,
                       const char *what);
    void (*attached)(const struct node *step);

    void (*call_starts)(amp_tensor *const *inputs, int32_t count);
    void (*call_ended)(const amp_function *function, const amp_list *outputs /* or NULL */);
    void (*checkpoint_starts)(amp_tensor *const *inputs, int32_t count);
    void (*checkpoint_ended)(void);

    /* Something that no replay could repeat, as "it ...". */
    void (*obstacle)(const char *what);
} witness;

/* NULL unless this thread is tracing. */
extern _Thread_local const witness *thread_witness;

/* As in WITNESS(destroyed(tensor)). */
#define WITNESS(report) (thread_witness ? (void)thread_witness->report : (void)0)

static inline amp_status witness_host_access(const amp_tensor *tensor, const char *call)
{
    return thread_witness ? thread_witness->reached(tensor, call) : AMP_OK;
}

#endif
