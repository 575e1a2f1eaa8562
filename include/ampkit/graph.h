/* Graphs: a function runs at every call, but its ops are deferred, and then launched as an
 * optimised graph. So are those of its backward. The results match eager mode bit for bit.
 *
 *     amp_function loss;
 *     amp_function_init(&loss, sizeof loss);
 *     loss.forward = compute_loss;
 *     amp_graph *graph = amp_compile(&loss, NULL);
 *     ...
 *     amp_backward(amp_list_tensor(amp_graph_call(graph, batch, 2), 0));
 *
 * The ops that a call makes select its trace, so the function may depend on any variable, and have
 * any side effect.
 */
#ifndef AMPKIT_GRAPH_H
#define AMPKIT_GRAPH_H

#include <ampkit/function.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function and its traces, which are numbered from 0. Threads may share one. */
typedef struct amp_graph amp_graph;

typedef struct amp_graph_options {
    size_t size;
    int32_t max_traces; /* 8; from 1 to 1024. A call that needs one more is not optimised. */
    bool fullgraph;     /* fail with AMP_ERR_STATE where it would warn */
    bool optimize;      /* true; false keeps each op and cast as it ran */

    /* Optional, and used only under `assume_static`: guards of your own. It is called last before a
     * trace is used, and gets the function's `user_data`. Return NULL if the trace is still valid,
     * or else what has changed; the text is copied at once. */
    const char *(*guard)(int32_t trace, void *user_data);

    /* False. True lets calls skip the function and replay its ops. It is your promise that those
     * depend only on the shapes, strides, dtypes and devices of its inputs and parameters, grad
     * mode, autocast's state and what `guard` checks, and that the function reaches an input only
     * as an input. A module's training mode is among what must not change. */
    bool assume_static;
} amp_graph_options;

/* Sets the defaults. `size` is sizeof *options. */
AMP_API void amp_graph_options_init(amp_graph_options *options, size_t size);

/* Returns a new reference, and traces nothing yet. Of the function, which is copied, it uses the
 * name, `forward`, `user_data` and `destroy`. `options` may be NULL. Under `assume_static` a graph
 * retains the tensors that its traces used. AMP_ERR_ARGUMENT with no `forward` or a limit out of
 * range. */
AMP_API amp_graph *amp_compile(const amp_function *function, const amp_graph_options *options);

/* Calls `forward` on `inputs`, any of which may be amp_none(), and returns a new reference to a
 * list of its outputs. Reading a value, as amp_item() does, is a graph break: the ops so far run
 * there, and the graph warns once. A failure keeps no trace, and puts grad mode and autocast's
 * state back. */
AMP_API amp_list *amp_graph_call(amp_graph *graph, amp_tensor *const *inputs, int32_t count);

/* -1 for NULL. */
AMP_API int32_t amp_graph_trace_count(const amp_graph *graph);

/* The texts last as long as the graph. */
typedef struct amp_trace_info {
    size_t size;
    const char *reason;   /* how its first call differed from that of the trace before it */
    const char *obstacle; /* its first graph break, or why its function is not skipped; or NULL */
    int64_t replays;      /* the later calls that used it */
} amp_trace_info;

/* AMP_ERR_INDEX if there is no such trace. */
AMP_API amp_status amp_graph_get_trace(const amp_graph *graph, int32_t trace, amp_trace_info *info,
                                       size_t size);

typedef enum amp_graph_format {
    AMP_GRAPH_TEXT = 0,
    AMP_GRAPH_DOT = 1 /* for Graphviz, with nodes coloured by dtype */
} amp_graph_format;

/* Writes a trace's forward, and its backward once one has run, as snprintf() does: at most `room`
 * bytes, and returns the whole text's length. -1 with AMP_ERR_INDEX or AMP_ERR_ARGUMENT. */
AMP_API int64_t amp_graph_print(const amp_graph *graph, int32_t trace, amp_graph_format format,
                                char *text, size_t room);

/* ---- For code that may be traced ---- */

/* Whether this thread is inside a compiled function whose ops are being recorded. */
AMP_API bool amp_is_tracing(void);

/* Makes a graph break, as reading a value does, so the function is never skipped. `obstacle` is the
 * reason, as in "it logs". Outside a trace it does nothing. */
AMP_API amp_status amp_trace_abandon(const char *obstacle);

#ifdef __cplusplus
}
#endif

#endif
