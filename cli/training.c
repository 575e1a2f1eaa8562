#include "training.h"

#include "compiled.h"
#include "data_parallel.h"
#include "diagnosis.h"
#include "failure.h"
#include "measure.h"
#include "models/model.h"
#include "output_paths.h"
#include "progress.h"
#include "ranks.h"
#include "recipe.h"
#include "saved_run.h"
#include "separate_run.h"
#include "stop_signals.h"
#include "weights.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The run's scope owns the handles. */
typedef struct trainer {
    const run_settings *settings;
    dataset *data;
    amp_module *network;
    amp_optimizer *optimizer;
    amp_scaler *scaler;
    amp_monitor *monitor;
    amp_graph *graph; /* NULL without --compile */
    amp_autocast_options autocast;
    run_metadata metadata;
    bool has_other_data;    /* than the run that is resumed */
    int64_t last_step;      /* where this run is to end */
    int64_t applied_before; /* the optimizer's steps when it began */
} trainer;

static int64_t count_steps(const run_settings *settings, const dataset *data)
{
    int64_t in_epochs = settings->epochs * data->batches_per_epoch;
    bool epochs_end_it = settings->epochs && (!settings->steps || in_epochs < settings->steps);
    return epochs_end_it ? in_epochs : settings->steps;
}

static int64_t count_elements(const amp_list *tensors)
{
    int64_t count = 0;
    for (int64_t i = 0; i < amp_list_count(tensors); i++)
        count += amp_tensor_numel(amp_list_tensor(tensors, i));
    return count;
}

/* Every precision takes the same steps: these three switches are all that differs. */
static bool set_precision(trainer *self, const precision_def *precision)
{
    amp_autocast_options_init(&self->autocast, sizeof self->autocast);
    self->autocast.enabled = precision->autocast != AMP_DTYPE_DEFAULT;
    self->autocast.dtype = precision->autocast;

    amp_scaler_options scaling;
    amp_scaler_options_init(&scaling, sizeof scaling);
    scaling.enabled = precision->needs_scaler;
    self->scaler = amp_scaler_new(self->settings->device, &scaling);

    return recipe_convert_network(self->settings, self->network);
}

static amp_training_state state_of(const trainer *self)
{
    amp_training_state state;
    amp_training_state_init(&state, sizeof state);
    state.weights = amp_module_get_state(self->network);
    state.optimizers = &self->optimizer;
    state.optimizer_count = 1;
    state.scaler = self->scaler;
    return state;
}

static bool resume(trainer *self, int64_t *step)
{
    const char *path = self->settings->resume;
    amp_training_state state = state_of(self);
    state.keep_options = self->settings->new_schedule || self->has_other_data;
    if (!succeeded(amp_training_state_load(path, &state, step)))
        return false;
    self->applied_before = amp_optimizer_step_count(self->optimizer);
    return (*step >= 0 && *step <= self->last_step) ||
           FAIL("%s: is at step %" PRId64 ", and this run ends at step %" PRId64, path, *step,
                self->last_step);
}

static bool prepare(trainer *self, run_result *result)
{
    const run_settings *settings = self->settings;
    if ((settings->resume && !saved_run_check_data(settings, self->data, &self->has_other_data)) ||
        (settings->save && !saved_run_describe(&self->metadata, settings, self->data)))
        return false;
    result->total_steps = count_steps(settings, self->data);
    bool stops_early = settings->stop_after && settings->stop_after < result->total_steps;
    self->last_step = stops_early ? settings->stop_after : result->total_steps;
    result->losses = allocate(self->last_step, sizeof *result->losses);
    result->step_seconds = allocate(self->last_step, sizeof *result->step_seconds);
    if (!result->losses || !result->step_seconds)
        return false;

    self->network = settings->model->make_network(settings, self->data);
    amp_module_to(self->network, settings->device, settings->weights);
    if (settings->init && !pretrained_load(settings->init, settings->model, self->network))
        return false;
    amp_list *parameters = amp_module_parameters(self->network);
    result->parameters = count_elements(parameters);
    self->optimizer = settings->model->make_optimizer(
        parameters, weights_optimizer_options(settings), result->total_steps);
    if (!set_precision(self, settings->precision))
        return false;
    self->graph = settings->compile ? compile_loss(settings->model, self->network) : NULL;
    return succeeded(amp_error_code()) &&
           (!settings->resume || resume(self, &result->first_step)) &&
           weights_set_rounding(settings, self->optimizer) &&
           (self->monitor =
                diagnosis_monitor(settings, self->network, self->scaler, result->first_step)) &&
           data_parallel_begin(settings, self->network, self->data);
}

static amp_tensor *compute_loss(const trainer *self, batch examples)
{
    amp_scope scope = amp_scope_begin();
    amp_autocast_begin_with(self->settings->device, &self->autocast);
    amp_tensor *loss =
        self->graph ? compiled_loss(self->graph, examples)
                    : self->settings->model->loss(amp_forward(self->network, examples.inputs),
                                                  examples.targets);
    amp_autocast_end();
    /* Leaving the outputs behind lets backward free them. */
    return amp_scope_return(scope, loss);
}

static double tensor_bytes_in_use(const trainer *self)
{
    amp_memory_stats memory = {0};
    amp_memory_get_stats(self->settings->device, &memory, sizeof memory);
    return (double)memory.bytes_in_use;
}

/* The scaler has kept the weights as they were, so the batch overflows again under the monitor. */
static amp_status replay_under(amp_monitor *monitor, const trainer *self, int64_t step)
{
    amp_scope scope = amp_scope_begin();
    amp_monitor_watch_next(monitor, true);
    amp_monitor_begin(monitor);
    amp_backward(amp_scaler_scale(self->scaler,
                                  compute_loss(self, self->data->train_batch(self->data, step))));
    amp_monitor_end(monitor);
    return amp_scope_end(scope);
}

/* The run's monitor keeps the earliest fault of each kind, which may not be this batch's. */
static const char *replay(const trainer *self, int64_t step)
{
    amp_error_clear();
    if (self->settings->report)
        replay_under(self->monitor, self, step);
    amp_monitor *fresh = diagnosis_monitor(self->settings, self->network, self->scaler, step);
    return replay_under(fresh, self, step) == AMP_OK ? diagnosis_cause(fresh) : amp_error_message();
}

static bool fail_step(const trainer *self, int64_t step, amp_status status)
{
    const char *precision = self->settings->precision->name;
    if (status == AMP_ERR_OVERFLOW)
        return FAIL("step %lld in %s: the gradients overflow even at the smallest loss scale. %s",
                    (long long)step + 1, precision, replay(self, step));
    return FAIL("step %lld in %s: %s", (long long)step + 1, precision, amp_error_message());
}

static bool take_step(const trainer *self, int64_t step, run_result *result)
{
    double bytes_before = tensor_bytes_in_use(self);
    amp_scope scope = amp_scope_begin();
    batch examples = self->data->train_batch(self->data, step);
    diagnosis_begin_step(self->settings, self->monitor, step + 1 == self->last_step);
    amp_tensor *loss = compute_loss(self, examples);
    result->saved_tensor_bytes =
        fmax(result->saved_tensor_bytes, tensor_bytes_in_use(self) - bytes_before);
    if (diagnosis_wants_forward_again(self->settings, self->monitor, loss))
        loss = compute_loss(self, examples);
    amp_backward(amp_scaler_scale(self->scaler, loss));
    amp_scaler_step(self->scaler, self->optimizer);
    amp_scaler_update(self->scaler);
    amp_optimizer_zero_grad(self->optimizer);
    result->losses[result->steps] = data_parallel_loss(self->data, amp_item(loss));
    diagnosis_end_step(self->monitor, result->losses[result->steps]);
    amp_status status = amp_scope_end(scope);
    return status == AMP_OK || fail_step(self, step, status);
}

/* A sum is finite only if all its terms are, and takes no memory. */
static bool are_finite(const amp_list *tensors)
{
    for (int64_t i = 0; i < amp_list_count(tensors); i++)
        if (!isfinite(amp_item(amp_sum(amp_list_tensor(tensors, i)))))
            return false;
    return true;
}

/* Weights can be finite and yet too large to compute with, and a scaler keeps them so. It also
 * survives one bad batch, so that alone proves nothing. No model here changes in forward. */
static bool can_go_on(const trainer *self, int64_t step)
{
    enum { BATCHES_TRIED = 3 };
    bool has_loss = false;
    amp_no_grad_begin();
    for (int64_t next = step; next < step + BATCHES_TRIED && !has_loss; next++)
        has_loss =
            isfinite(amp_item(compute_loss(self, self->data->train_batch(self->data, next))));
    amp_no_grad_end();
    return has_loss && are_finite(amp_module_get_state(self->network));
}

static bool save(const trainer *self, int64_t step)
{
    if (!ranks_is_first())
        return true;
    const char *path = self->settings->save;
    amp_scope scope = amp_scope_begin();
    amp_training_state state = state_of(self);
    state.metadata = self->metadata.pairs;
    bool is_sound = can_go_on(self, step);
    if (is_sound)
        amp_training_state_save(path, &state, step);
    return succeeded(amp_scope_end(scope)) &&
           (is_sound ||
            FAIL("the run diverged: at step %" PRId64 " its loss or its weights are not "
                 "finite, so %s is left as it was; try a smaller --lr",
                 step, path));
}

static bool take_steps(const trainer *self, run_result *result)
{
    int64_t step = result->first_step, every = self->settings->save_every;
    progress bar = progress_begin(self->settings->precision->name, step, self->last_step);
    bool ok = true;
    while (ok && step < self->last_step && !ranks_must_stop()) {
        engines_count(&result->engines, -1);
        double start = seconds_now(), *loss = &result->losses[result->steps];
        ok = take_step(self, step++, result);
        result->step_seconds[result->steps++] = seconds_now() - start;
        engines_count(&result->engines, 1);
        if (ok)
            progress_advance(&bar, *loss);
        /* The step that a run ends at is saved anyway. */
        if (ok && every && step % every == 0 && step < self->last_step && !ranks_must_stop())
            ok = save(self, step);
    }
    progress_end(&bar);
    return ok;
}

/* With the flags that the file does not remember, and that the run would miss. */
static void tell_how_to_resume(const run_settings *settings, int64_t step, int64_t total_steps)
{
    fprintf(stderr, "stopped at step %" PRId64 " of %" PRId64 "; go on with --resume %s --save %s",
            step, total_steps, settings->save, settings->save);
    if (settings->save_every)
        fprintf(stderr, " --save-every %" PRId64, settings->save_every);
    if (strcmp(settings->values.of[FLAG_DEVICE], flags[FLAG_DEVICE].fallback) != 0)
        fprintf(stderr, " --device %s", settings->values.of[FLAG_DEVICE]);
    if (settings->values.of[FLAG_BACKEND])
        fprintf(stderr, " --backend %s", settings->values.of[FLAG_BACKEND]);
    if (settings->threads)
        fprintf(stderr, " --threads %" PRId64, settings->threads);
    fputs(settings->compile ? " --compile" : "", stderr);
    fputs(settings->checkpoint_activations ? " --checkpoint-activations\n" : "\n", stderr);
}

static void announce(const trainer *self, const run_result *result)
{
    const run_settings *settings = self->settings;
    if (self->has_other_data)
        fprintf(stderr, "going on from step %" PRId64 " with other data\n", result->first_step);
    if (result->first_step == result->total_steps)
        fprintf(stderr,
                "this run has finished its %" PRId64 " steps, so nothing is trained; "
                "a larger --%s makes it longer\n",
                result->total_steps, result->total_steps == settings->steps ? "steps" : "epochs");
    else if (!settings->save && !is_separate_run())
        fputs("no --save: this run keeps nothing of what it learns\n", stderr);
}

static bool train(const trainer *self, run_result *result)
{
    const char *path = self->settings->save;
    if (path)
        stop_signals_catch();
    announce(self, result);
    if (!path)
        return take_steps(self, result);
    bool saved = take_steps(self, result) && save(self, result->first_step + result->steps);
    stop_signals_release();
    int64_t step = result->first_step + result->steps;
    if (saved && step < result->total_steps)
        tell_how_to_resume(self->settings, step, result->total_steps);
    return saved;
}

static void read_counters(const trainer *self, run_result *result)
{
    amp_memory_stats memory = {0};
    amp_memory_get_stats(self->settings->device, &memory, sizeof memory);
    result->peak_tensor_bytes = (double)memory.peak_bytes_in_use;
    result->skipped_steps =
        result->steps - (amp_optimizer_step_count(self->optimizer) - self->applied_before);
    result->loss_scale = amp_scaler_get_scale(self->scaler);
}

static bool train_and_test(const run_settings *settings, run_result *result)
{
    amp_scope scope = amp_scope_begin();
    amp_set_num_threads(data_parallel_threads(settings));
    amp_manual_seed((uint64_t)settings->seed);

    trainer self = {.settings = settings,
                    .data = data_parallel_share(settings->model->open_data(settings))};
    bool trained = self.data && prepare(&self, result) && train(&self, result);
    if (trained)
        read_counters(&self, result);
    if (trained && !ranks_must_stop())
        result->tested = evaluate(settings, self.network, self.data, &self.autocast);
    trained = diagnosis_finish(settings, self.monitor, trained) && trained;
    if (self.data)
        self.data->close(self.data);
    return succeeded(amp_scope_end(scope)) && trained;
}

bool training_run(const run_settings *settings, run_result *result)
{
    *result = (run_result){.tested = {.accuracy = NAN, .validation_loss = NAN}};
    amp_scope locks = amp_scope_begin();
    bool ok =
        (!ranks_is_first() || output_paths_claim(settings)) && train_and_test(settings, result);
    amp_scope_end(locks);
    return ok;
}

void run_result_free(run_result *result)
{
    free(result->losses);
    free(result->step_seconds);
}
