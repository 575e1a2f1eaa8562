/* The training loop: steps, with validation, saving and the caller's callback between them. */
#include "trainer/ranks.h"
#include "trainer/trainer.h"

#include <math.h>

static amp_event event_of(const amp_trainer *self, amp_event_kind kind)
{
    return (amp_event){sizeof(amp_event), kind, self->step, NAN, NAN, NAN, NAN, NAN};
}

typedef struct notice {
    const amp_trainer_options *options;
    const amp_event *event;
    bool goes_on;
} notice;

static void call_back(void *argument)
{
    notice *self = argument;
    self->goes_on = self->options->on_event(self->event, self->options->user_data);
}

/* All ranks learn of a stop that any asks for. */
static amp_status notify(amp_trainer *self, amp_event event)
{
    notice call = {&self->options.given, &event, true};
    if (self->options.given.on_event)
        TRY(amp_run_callback(call_back, &call));
    TRY(recipe_begin(self->model, &self->options.recipe));
    double stops = !call.goes_on;
    TRY(ranks_reduce(&stops, 1, AMP_COMM_MAX));
    self->result.was_stopped = self->result.was_stopped || stops != 0;
    return AMP_OK;
}

static amp_status validate(amp_trainer *self)
{
    amp_evaluation scores;
    TRY(evaluate(self->model, self->validation, &self->options, &scores));
    if (scores.targets == 0)
        return AMP_OK;
    amp_event event = event_of(self, AMP_EVENT_VALIDATION);
    event.loss = scores.loss;
    event.accuracy = scores.accuracy;
    TRY(record_event(self, &event));
    return notify(self, event);
}

static amp_status save(amp_trainer *self)
{
    TRY(save_run(self));
    return notify(self, event_of(self, AMP_EVENT_SAVE));
}

static amp_status step(amp_trainer *self)
{
    amp_event event = event_of(self, AMP_EVENT_STEP);
    engines_count(&self->engines, -1);
    double start = seconds_now();
    amp_status status = take_step(self, &event);
    event.seconds = seconds_now() - start;
    engines_count(&self->engines, 1);
    TRY(status);
    event.step = ++self->step;
    event.tokens = self->counts_tokens ? event.tokens : NAN;
    self->result.validation_loss = self->result.accuracy = NAN; /* they were of other weights */
    TRY(record_event(self, &event));
    return notify(self, event);
}

static bool goes_on(const amp_trainer *self)
{
    return self->step < self->result.last_step && !self->result.was_stopped;
}

/* The step that a run ends at is saved and validated anyway. */
static bool is_due(const amp_trainer *self, int64_t every)
{
    return every && self->step % every == 0 && goes_on(self);
}

static amp_status advance(amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    amp_scope scope = amp_scope_begin();
    if (step(self) == AMP_OK && (!is_due(self, given->save_every) || save(self) == AMP_OK) &&
        is_due(self, given->eval_every))
        validate(self);
    return amp_scope_end(scope);
}

static amp_status train(amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    self->result.was_stopped = self->has_overflowed = false;
    TRY(amp_optimizer_zero_grad(self->optimizer)); /* the caller's would join the first step's */
    TRY(open_log(self));
    TRY(notify(self, event_of(self, AMP_EVENT_BEGIN)));
    if (given->eval_first && self->step == 0 && goes_on(self))
        TRY(validate(self));
    while (goes_on(self))
        TRY(advance(self));
    if (given->save)
        TRY(save(self));
    /* A save has checked already. */
    self->result.has_diverged = !given->save && has_diverged(self);
    amp_memory_stats memory;
    TRY(amp_memory_get_stats(self->options.device, &memory, sizeof memory));
    self->result.peak_tensor_bytes = (double)memory.peak_bytes_in_use;
    TRY(notify(self, event_of(self, AMP_EVENT_END)));
    return self->result.was_stopped ? AMP_OK : validate(self);
}

/* The report matters most when a run fails, and its error is still the one to tell. */
static void report_failure(amp_trainer *self, amp_status status)
{
    char message[1024];
    snprintf(message, sizeof message, "%s", amp_error_message());
    amp_error_clear();
    write_report(self, self->has_overflowed);
    amp_error_clear();
    amp_error_set(status, message);
}

amp_status amp_trainer_run(amp_trainer *trainer)
{
    TRY(CHECK_HANDLE(trainer));
    TRY(amp_error_stuck());
    amp_scope scope = amp_scope_begin();
    amp_module *module = amp_model_module(trainer->model);
    bool was_training = amp_module_is_training(module);
    amp_module_set_training(module, true);
    bool had_grad = amp_is_grad_enabled();
    amp_set_grad_enabled(true);
    amp_status status = train(trainer);
    if (status == AMP_OK)
        write_report(trainer, true);
    else
        report_failure(trainer, status);
    recipe_end(trainer->model);
    amp_set_grad_enabled(had_grad);
    amp_module_set_training(module, was_training);
    return amp_scope_end(scope);
}
