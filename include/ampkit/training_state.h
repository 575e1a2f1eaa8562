/* Checkpoints: saving a run in one safetensors file, from which it resumes bit for bit.
 *
 *     amp_training_state state;
 *     amp_training_state_init(&state, sizeof state);
 *     state.weights = amp_module_get_state(net);
 *     state.optimizers = &optimizer;
 *     state.optimizer_count = 1;
 *     state.scaler = scaler;
 *     amp_training_state_save("run.safetensors", &state, step);
 *
 * Save between iterations: gradients are not kept. Every later release reads the file.
 */
#ifndef AMPKIT_TRAINING_STATE_H
#define AMPKIT_TRAINING_STATE_H

#include <ampkit/random.h>
#include <ampkit/scaler.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The parts of a run, borrowed. One that is left out is neither saved nor loaded. */
typedef struct amp_training_state {
    size_t size;
    const amp_list *weights;          /* required; holds every parameter of the optimizers */
    amp_optimizer *const *optimizers; /* none; each with its options, schedule and moments */
    int64_t optimizer_count;
    amp_scaler *scaler;          /* NULL; a disabled one is left out */
    amp_generator *generator;    /* the default generator */
    const char *const *metadata; /* NULL; for saving, as in safetensors.h; no key "ampkit.*" */
    bool keep_options; /* false; true leaves the optimizers' options and schedules when loading */
    const amp_list *extra; /* NULL; for saving: other tensors, to be read back as "extra.NAME" */
} amp_training_state;

/* Fills in the defaults. */
AMP_API void amp_training_state_init(amp_training_state *state, size_t size);

/* Writes the state and `position`, the caller's position in its data, as amp_safetensors_save()
 * does, with a checksum; waits for the device. AMP_ERR_ARGUMENT for an optimizer's parameter that
 * is not among the weights. AMP_ERR_STATE, and the file stays, if a weight has inf or NaN and the
 * file at `path` has a finite copy of it.
 *
 * With a sharded optimizer (distributed.h) it is collective: rank 0 writes its own `path` and
 * state, with the others' shards, and if it fails on one rank it fails on all. */
AMP_API amp_status amp_training_state_save(const char *path, const amp_training_state *state,
                                           int64_t position);

/* Loads a file into the state's parts, and into `position` unless that is NULL. A scaler or a
 * generator that only one side has is skipped, so a run may change its precision. AMP_ERR_FORMAT
 * for a file that is damaged, newer than this release, or not a checkpoint; AMP_ERR_ARGUMENT or
 * AMP_ERR_SHAPE for one of another model or optimizer. After any of these nothing has changed. */
AMP_API amp_status amp_training_state_load(const char *path, const amp_training_state *state,
                                           int64_t *position);

#ifdef __cplusplus
}
#endif

#endif
