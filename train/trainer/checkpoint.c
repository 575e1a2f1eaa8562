/* Saving a run, and going on from where it was saved. */
#include "trainer/ranks.h"
#include "trainer/saved_run.h"
#include "trainer/trainer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define FINGERPRINT "data_fingerprint"

static amp_training_state state_of(const amp_trainer *self)
{
    amp_training_state state;
    amp_training_state_init(&state, sizeof state);
    state.weights = amp_model_state(self->model);
    state.optimizers = &self->optimizer;
    state.optimizer_count = 1;
    state.scaler = self->scaler;
    return state;
}

/* ---- Settings ---- */

static amp_status add_text(amp_trainer *self, const char *name, const amp_text *value)
{
    return value ? add_setting(&self->settings, name, value->data) : last_error();
}

static amp_status add_count(amp_trainer *self, const char *name, int64_t count)
{
    return count ? add_text(self, name, text_format("%" PRId64, count)) : AMP_OK;
}

/* With as few digits as give the number back. */
static amp_status add_number(amp_trainer *self, const char *name, double number)
{
    amp_text *text = text_format("%g", number);
    bool is_exact = text && strtod(text->data, NULL) == number;
    return add_text(self, name, is_exact ? text : text_format("%.17g", number));
}

static amp_status add_data(amp_trainer *self, const char *name, const amp_dataset *data)
{
    amp_dataset_info info;
    TRY(amp_dataset_get_info(data, &info, sizeof info));
    if (!info.path)
        return AMP_OK;
    char path[PATH_MAX];
    if (!realpath(info.path, path))
        return FAIL(AMP_ERR_IO, "%s: has no absolute path: %s", info.path, strerror(errno));
    TRY(add_setting(&self->settings, name, path));
    if (data != self->data)
        return AMP_OK;
    TRY(add_count(self, "context", info.context));
    if (info.kind != AMP_DATA_FEATURES)
        TRY(add_number(self, "holdout", info.holdout));
    return add_text(self, FINGERPRINT, text_format("%016" PRIx64, info.fingerprint));
}

amp_status describe_run(amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    if (!given->save && !given->resume)
        return AMP_OK;
    add_data(self, "data", self->data);
    if (self->validation != self->data)
        add_data(self, "val-data", self->validation);
    add_count(self, "batch-size", given->batch_size);
    add_count(self, "grad-accum", given->grad_accum);
    add_text(self, "seed", text_format("%" PRIu64, given->seed));
    add_count(self, "steps", given->steps);
    add_count(self, "epochs", given->epochs);
    add_number(self, "lr", self->result.lr);
    add_number(self, "beta2", given->beta2);
    add_number(self, "final_lr_factor", given->final_lr_factor);
    add_number(self, "clip", given->max_grad_norm);
    if (!isnan(given->weight_decay))
        add_number(self, "weight-decay", given->weight_decay);
    if (given->warmup_steps >= 0)
        add_number(self, "warmup", (double)given->warmup_steps);
    add_setting(&self->settings, "optimizer", amp_algorithm_name(given->optimizer));
    add_setting(&self->settings, "precision", self->options.precision.name);
    if (given->keep_bf16)
        add_setting(&self->settings, "keep-bf16", given->keep_bf16);
    if (self->options.weights)
        add_setting(&self->settings, "weights", self->options.weights->name);
    for (const char *const *pair = given->settings; pair && pair[0]; pair += 2) {
        TRY(CHECK_POINTER(pair[1]));
        add_setting(&self->settings, pair[0], pair[1]);
    }
    return amp_error_stuck();
}

/* ---- Resuming ---- */

/* With another of these, the position in the data would lose its meaning. */
static amp_status check_batches(const amp_trainer *self, const amp_saved_run *saved)
{
    static const struct {
        const char *setting, *option, *if_absent;
    } fixed[] = {{"batch-size", "batch_size", NULL},
                 {"grad-accum", "grad_accum", "1"},
                 {"context", "context", NULL},
                 {"holdout", "holdout", NULL},
                 {"seed", "seed", NULL}};
    for (int i = 0; i < COUNT_OF(fixed); i++) {
        const char *ours = find_setting(&self->settings, fixed[i].setting);
        const char *theirs = amp_saved_run_setting(saved, fixed[i].setting);
        theirs = theirs ? theirs : fixed[i].if_absent;
        if (ours && theirs && strtold(ours, NULL) != strtold(theirs, NULL))
            return FAIL(AMP_ERR_STATE,
                        "%s: is from a run with `%s` %s, which cannot go on with `%s` %s",
                        self->options.given.resume, fixed[i].option, theirs, fixed[i].option, ours);
    }
    return AMP_OK;
}

static amp_status check_data(amp_trainer *self, const amp_saved_run *saved)
{
    const char *ours = find_setting(&self->settings, FINGERPRINT);
    const char *theirs = amp_saved_run_setting(saved, FINGERPRINT);
    self->result.has_other_data = ours && theirs && strcmp(ours, theirs) != 0;
    if (!self->result.has_other_data || self->options.given.other_data)
        return AMP_OK;
    amp_dataset_info info;
    TRY(amp_dataset_get_info(self->data, &info, sizeof info));
    return FAIL(AMP_ERR_STATE,
                "%s: is not the data that %s was trained on; restore it, or give `other_data` to "
                "go on with other data",
                info.path, self->options.given.resume);
}

static bool has_one_group(const amp_safetensors *file)
{
    static const char name[] = "optimizer.0.groups";
    int64_t index = 0, count = amp_safetensors_count(file);
    while (index < count && strcmp(amp_safetensors_name(file, index), name) != 0)
        index++;
    const amp_tensor *groups = index < count ? amp_safetensors_read(file, name, "cpu") : NULL;
    return groups && amp_item(groups) == 1;
}

/* Each rank loads the weights and its shards itself, and a stale copy on one host would set it
 * apart. */
static amp_status check_same_file(const amp_safetensors *file, int64_t step)
{
    const char *const *pair = amp_safetensors_metadata(file);
    while (pair && pair[0] && strcmp(pair[0], "ampkit.checksum") != 0)
        pair += 2;
    return ranks_check_same("a `resume` file with checksum %.16s at step %" PRId64,
                            pair && pair[0] ? pair[1] : "none", step);
}

amp_status resume_run(amp_trainer *self)
{
    const char *path = self->options.given.resume;
    const amp_saved_run *saved = amp_saved_run_open(path);
    const amp_safetensors *file = amp_safetensors_open(path);
    TRY(amp_error_stuck());
    TRY(check_batches(self, saved));
    TRY(check_data(self, saved));
    TRY(create_optimizer(self, has_one_group(file)));
    amp_training_state state = state_of(self);
    state.keep_options = true;
    TRY(amp_training_state_load(path, &state, &self->step));
    TRY(check_same_file(file, self->step));
    if (self->step < 0 || self->step > self->result.last_step)
        return FAIL(AMP_ERR_STATE, "%s: is at step %" PRId64 ", and this run ends at step %" PRId64,
                    path, self->step, self->result.last_step);
    self->applied_before = amp_optimizer_step_count(self->optimizer);
    return amp_error_stuck();
}

/* ---- Saving ---- */

/* The model's metadata and then the run's, for the caller to free. */
static const char **metadata_of(const amp_trainer *self)
{
    const char *const *of_model = amp_model_metadata(self->model);
    int64_t count = 0;
    while (of_model && of_model[count])
        count++;
    const char **all = of_model ? allocate(count + self->settings.count + 1, sizeof *all) : NULL;
    for (int64_t i = 0; all && i < count + self->settings.count; i++)
        all[i] = i < count ? of_model[i] : self->settings.items[i - count];
    return all;
}

amp_status save_run(amp_trainer *self)
{
    const char *path = self->options.given.save;
    amp_scope scope = amp_scope_begin();
    amp_training_state state = state_of(self);
    const char **metadata = metadata_of(self);
    state.metadata = metadata;
    double diverged = own_rank() == 0 && has_diverged(self);
    ranks_reduce(&diverged, 1, AMP_COMM_MAX);
    if (diverged != 0)
        record_error(AMP_ERR_STATE,
                     "the run diverged: at step %" PRId64 " its loss or its weights are not "
                     "finite, so %s is left as it was; try a smaller `lr`",
                     self->step, path);
    else if (own_rank() == 0 || self->options.given.shard_optimizer)
        amp_training_state_save(path, &state, self->step);
    free((void *)metadata);
    return amp_scope_end(scope);
}
