#include "arguments/load.h"
#include "commands/command.h"
#include "commands/export.h"
#include "output/progress.h"
#include "output/result.h"
#include "output/table.h"
#include "output/terminal.h"
#include "process/ranks.h"
#include "process/separate_run.h"
#include "process/stop_signals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SAMPLE_BYTES = 160 };
#define SAMPLE_TEMPERATURE 0.8

/* ---- While it runs ---- */

typedef struct display {
    const settings *run;
    amp_model *model;
    amp_trainer *trainer;
    amp_trainer_result plan; /* as it was before the first step */
    progress bar;
    bool has_bar;
} display;

static void end_bar(display *self)
{
    if (self->has_bar)
        progress_end(&self->bar);
    self->has_bar = false;
}

static void show_validation(display *self, const amp_event *event)
{
    char line[128];
    int length = snprintf(line, sizeof line, "step %" PRId64 "  validation loss %#.4g", event->step,
                          event->loss);
    if (!isnan(event->accuracy))
        snprintf(line + length, sizeof line - length, "  accuracy %.2f%%", 100 * event->accuracy);
    progress_note(&self->bar, line);
}

/* With the flags that the file does not remember, and that the run would miss. */
static void tell_how_to_resume(const settings *run, const amp_trainer_result *result)
{
    static const flag_id forgotten[] = {FLAG_SAVE,
                                        FLAG_SAVE_EVERY,
                                        FLAG_EXPORT,
                                        FLAG_EXPORT_ADAPTER,
                                        FLAG_EXPORT_DTYPE,
                                        FLAG_LOG,
                                        FLAG_DEVICE,
                                        FLAG_BACKEND,
                                        FLAG_THREADS,
                                        FLAG_COMPILE,
                                        FLAG_CHECKPOINT_ACTIVATIONS,
                                        FLAG_NO_MEMORY_CHECK,
                                        FLAG_NO_SHARDING};
    fprintf(stderr, "stopped at step %" PRId64 " of %" PRId64 "; go on with --resume %s",
            result->first_step + result->steps, result->total_steps, run->training.save);
    for (int i = 0; i < COUNT_OF(forgotten); i++) {
        const char *value = run->flags.of[forgotten[i]];
        if (value)
            fprintf(stderr, " --%s%s%s", flags[forgotten[i]].name, value[0] ? " " : "", value);
    }
    fputc('\n', stderr);
}

/* Before the last validation and the report, whose failure must not cost the model. A run that can
 * be resumed exports when it has finished. */
static void keep_model(const display *self)
{
    const settings *run = self->run;
    amp_scope scope = amp_scope_begin();
    amp_trainer_result result = {0};
    amp_trainer_get_result(self->trainer, &result, sizeof result);
    if (run->training.save && result.first_step + result.steps < result.total_steps)
        tell_how_to_resume(run, &result);
    else if (!result.has_diverged)
        exports_write(run, self->model);
    else if (wants_export(&run->flags))
        failure_record(EXIT_FAILED_RUN, "the run diverged: its loss is not finite, so nothing is "
                                        "exported; try a smaller --lr");
    else
        fprintf(
            stderr,
            "ampkit: warning: the %s run diverged: its loss is not finite; try a smaller --lr\n",
            result.precision);
    amp_scope_end(scope);
}

static bool on_event(const amp_event *event, void *user_data)
{
    display *self = user_data;
    if (event->kind == AMP_EVENT_BEGIN) {
        self->bar = progress_begin(self->plan.precision, event->step, self->plan.last_step);
        self->has_bar = true;
    } else if (event->kind == AMP_EVENT_STEP) {
        progress_advance(&self->bar, event->loss);
    } else if (event->kind == AMP_EVENT_VALIDATION && self->has_bar) {
        show_validation(self, event);
    } else if (event->kind == AMP_EVENT_END) {
        end_bar(self);
        keep_model(self);
        stop_signals_release();
    }
    return !stop_was_requested();
}

/* ---- Before and after ---- */

static bool keeps_result(const settings *run)
{
    return run->training.save || wants_export(&run->flags);
}

static void announce(const settings *run, const amp_trainer_result *plan)
{
    if (plan->has_other_data)
        fprintf(stderr, "going on from step %" PRId64 " with other data\n", plan->first_step);
    if (plan->first_step == plan->total_steps)
        fprintf(stderr,
                "this run has finished its %" PRId64 " steps, so nothing is trained; "
                "a larger --%s makes it longer\n",
                plan->total_steps, plan->total_steps == run->training.steps ? "steps" : "epochs");
    else if (!keeps_result(run) && !is_separate_run())
        fputs("no --save: this run keeps nothing of what it learns\n", stderr);
}

/* Goes on from the end of a line. The caller frees it. */
static char *sample_text(const settings *run, amp_model *model)
{
    /* Each length of text asks for new sizes, which would pile up beside training's blocks. */
    amp_memory_empty_cache(run->device);
    amp_generate_options options;
    amp_generate_options_init(&options, sizeof options);
    options.precision = run->precision.name;
    options.max_tokens = SAMPLE_BYTES;
    options.temperature = SAMPLE_TEMPERATURE;
    options.seed = run->training.seed;
    amp_generation sample;
    if (amp_generate(model, "\n", &options, &sample, sizeof sample) == AMP_OK)
        return terminal_text(amp_text_data(sample.text), amp_text_size(sample.text));
    amp_error_clear(); /* a model that has diverged writes nothing, and its result still counts */
    return NULL;
}

static bool print_as_table(json_t *result)
{
    json_t *results = json_pack("[o]", result);
    if (!results)
        return FAIL("out of memory for the result");
    table_print(results);
    result_print_engines(result);
    const char *sample = json_text_at(result, "sample");
    if (sample[0])
        printf("\nA sample:\n\n%s\n", sample);
    json_decref(results);
    return true;
}

static bool print_result(const settings *run, const loaded *subject,
                         const amp_trainer_result *result)
{
    amp_dataset_info data;
    if (amp_dataset_get_info(subject->data, &data, sizeof data) != AMP_OK)
        return false;
    bool has_sample = data.kind == AMP_DATA_BYTES && ranks_is_first() && !result->was_stopped;
    char *sample = has_sample ? sample_text(run, subject->model) : NULL;
    json_t *json = result_new(run, &data, result, sample);
    free(sample);
    return run->flags.of[FLAG_JSON] ? json_print(json) : print_as_table(json);
}

static bool train(const flag_values *given)
{
    settings run;
    loaded subject;
    if (!settings_read(&run, given) || !ranks_check_same_flags(&run.flags) ||
        !exports_check(&run) || !load_for_training(&run, &subject) ||
        !exports_check_base(&run, subject.model))
        return false;
    display shown = {.run = &run, .model = subject.model};
    run.training.on_event = on_event;
    run.training.user_data = &shown;
    amp_trainer *trainer = shown.trainer =
        amp_trainer_new(subject.model, subject.data, &run.training);
    if (amp_trainer_get_result(trainer, &shown.plan, sizeof shown.plan) != AMP_OK)
        return false;
    if (keeps_result(&run))
        stop_signals_catch();
    tell_of_long_examples(subject.data);
    if (run.training.validation)
        tell_of_long_examples(run.training.validation);
    announce(&run, &shown.plan);
    amp_trainer_run(trainer);
    end_bar(&shown);
    amp_trainer_result result;
    if (!all_is_well() || amp_trainer_get_result(trainer, &result, sizeof result) != AMP_OK)
        return false;
    if (result.findings)
        fprintf(stderr, "%s\n", result.findings);
    return print_result(&run, &subject, &result);
}

const command_def train_command = {
    .name = "train",
    .summary = "fine-tune a model, or train one from scratch",
    .description = "Trains a model and reports its speed, memory, loss and test accuracy.\n"
                   "The default precision is the device's: bf16 on a CPU. Given both --steps\n"
                   "and --epochs, the run ends at whichever comes first.",
    .examples = "  ampkit train --init HuggingFaceTB/SmolLM2-135M-Instruct --data chats.jsonl \\\n"
                "               --lora 16 --export tuned\n"
                "  ampkit train --model mlp --data ~/mnist --precision fp16\n"
                "  ampkit train --model gpt --data book.txt --steps 1000\n"
                "  ampkit train --resume run.safetensors --save run.safetensors",
    .bit = TRAIN,
    .runs_on_ranks = true,
    .run = train,
};
