/* What the suites of this folder share. All of it needs an open scope. */
#ifndef AMPKIT_TESTS_GRAPH_GRAPHS_H
#define AMPKIT_TESTS_GRAPH_GRAPHS_H

#include "core/fixture.h"

/* A function of tensors with one result. It runs in a scope. */
typedef struct subject {
    amp_tensor *(*compute)(amp_tensor *const *inputs, void *data);
    void *data;
    int32_t calls; /* how often `compute` has run under the graph */
    amp_graph *graph;
} subject;

/* `self` must stay where it is. `options` may be NULL. */
void compile(subject *self, const amp_graph_options *options);

#define TENSOR_LIST(...)                                                                           \
    (amp_tensor *const[]){__VA_ARGS__}, LENGTH(((amp_tensor *const[]){__VA_ARGS__}))

amp_tensor *call(const subject *self, amp_tensor *const *inputs, int32_t count);
#define CALL(self, ...) call(self, TENSOR_LIST(__VA_ARGS__))

/* A hash of the result, and of the inputs' gradients for a seeded one of its own. */
uint64_t outcome(const subject *self, bool compiled, amp_tensor *const *inputs, int32_t count);

/* Traces it, replays it, and holds both to the eager bits. */
void assert_replays_exactly(subject *self, amp_tensor *const *inputs, int32_t count);

/* The same under `assume_static`, where the second call must skip the function. */
void assert_skips_exactly(subject *self, amp_tensor *const *inputs, int32_t count);

amp_trace_info trace_info(const subject *self, int32_t trace);

/* The text of the newest trace, until the next call. */
const char *graph_text(const subject *self);

#endif
