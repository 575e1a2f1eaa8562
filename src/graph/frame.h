/* One run of a routine. It needs an open scope, in which any failure sticks.
 *
 *     frame_begin(&run, routine, inputs, draws);
 *     while ((next = frame_advance(&run)))
 *         ... do a save, a call or the return ...
 *     frame_end(&run);
 */
#ifndef AMPKIT_GRAPH_FRAME_H
#define AMPKIT_GRAPH_FRAME_H

#include "graph/routine.h"
#include "tensor/generator.h"

typedef struct frame {
    const routine *routine;
    amp_tensor *const *inputs;
    random_stretch *draws;
    const step *next, *yielded;
    struct binding *bindings; /* one for each buffer */
    amp_tensor *views;        /* room for any one launch's operands */
    amp_tensor **operands;
} frame;

/* Retains the inputs' memory. Only cached casts look at `inputs` again. */
void frame_begin(frame *self, const routine *steps, amp_tensor *const *inputs,
                 random_stretch *draws);

/* Runs up to the next step that is the caller's to do. NULL at the end, or after a failure. */
const step *frame_advance(frame *self);

void frame_end(frame *self);

/* A tensor with no history, which the scope owns; amp_none() for an absent operand. */
amp_tensor *frame_tensor(const frame *self, const operand *which);

/* Has the buffer of `which`, an output, be the memory of `tensor`. */
void frame_bind(const frame *self, const operand *which, const amp_tensor *tensor);

/* Runs a routine that has only its return for the caller, and gives what it returns to the scope.
 * Ends the frame. */
amp_status frame_finish(frame *self, amp_tensor **results);

#endif
