/* Ranking a model's modules by the error that each adds, and choosing overrides.
 *
 * A module's own rounding says little: what counts is what the rest of the model makes of it. So
 * each is measured end to end, in a run in which it alone is left to autocast. */
#include "monitor/audit.h"

#include "base/memory.h"
#include "base/options.h"
#include "formats/limits.h"
#include "monitor/monitor.h"

#include <string.h>

#define CALL "audit"

static const amp_audit_options defaults = {.tolerance = 0.05};

void amp_audit_options_init(amp_audit_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static void destroy_audit(void *handle)
{
    amp_audit *self = handle;
    outline_destroy(&self->outline);
    free(self->ranking);
    free(self->chosen);
    free(self->pins);
    free((void *)self->paths);
    free(self->summary);
    free(self->json);
}

static pinning pin_of(const amp_audit *self, int64_t index, amp_policy policy)
{
    amp_module *module = self->outline.places[index].module;
    return (pinning){module, module->def.name, policy};
}

/* ---- Ranking ---- */

/* What a place's own ops did, as a set. */
enum { RAN_LOW = 1, RAN_WIDE = 2, LOWERED_AN_INPUT = 4, RAN_FLOAT8 = 8 };

typedef struct low_finder {
    op_observer observer;
    const outline *model;
    uint8_t *seen; /* for each place */
} low_finder;

static void note_low_op(op_observer *observer, const op_event *event)
{
    const low_finder *self = (const low_finder *)observer;
    const op_def *op = event->ran->op;
    if (event->backward_of || !(op->launch || op->formula) || op->only_copies ||
        !is_floating_tensor(event->outputs[0]))
        return;
    uint8_t *seen = &self->seen[self->model->current];
    *seen |= dtype_is_below_float32(event->outputs[0]->dtype) ? RAN_LOW : RAN_WIDE;
    *seen |= op->handles_float8 ? RAN_FLOAT8 : 0;
    for (int32_t i = 0; i < event->given->input_count; i++) {
        const amp_tensor *input = event->given->inputs[i];
        if (is_floating_tensor(input) && !input->is_number && !dtype_is_below_float32(input->dtype))
            *seen |= LOWERED_AN_INPUT;
    }
}

/* Runs the model as it is, and lists the modules that compute in low precision. */
static amp_status survey(amp_audit *self, trial_setup *trial)
{
    low_finder finder = {{.op_ran = note_low_op},
                         &self->outline,
                         memory_new((size_t)self->outline.count, sizeof(uint8_t))};
    if (!finder.seen)
        return AMP_ERR_MEMORY;
    module_set_watcher(&self->outline.watcher);
    observer_add(&finder.observer);
    amp_status status = trial_run(trial, self->pins, 0, &self->before);
    observer_remove(&finder.observer);
    module_set_watcher(NULL);
    for (int64_t index = ROOT; index < self->outline.count; index++) {
        self->has_float8 = self->has_float8 || finder.seen[index] & RAN_FLOAT8;
        if (finder.seen[index] & RAN_LOW)
            self->ranking[self->ranked_count++] =
                (ranked_module){.place = index, .only_follows = finder.seen[index] == RAN_LOW};
    }
    free(finder.seen);
    return status;
}

static amp_status measure_alone(amp_audit *self, trial_setup *trial, ranked_module *module)
{
    /* One that only follows its inputs would get them in fp32 here, so it is told to lower them. */
    amp_policy own = module->only_follows ? AMP_POLICY_LOWER : AMP_POLICY_NONE;
    int64_t count = 0;
    self->pins[count++] = (pinning){NULL, "the audit", AMP_POLICY_FP32};
    for (int64_t index = ROOT; index < self->outline.count; index++)
        self->pins[count++] = pin_of(self, index, index == module->place ? own : AMP_POLICY_FP32);
    return trial_run(trial, self->pins, count, &module->errors);
}

static int worst_first(const void *left, const void *right)
{
    const ranked_module *a = left, *b = right;
    if (worse_error(a->errors) != worse_error(b->errors))
        return worse_error(a->errors) > worse_error(b->errors) ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

/* ---- Choosing ---- */

static amp_status try_chosen(amp_audit *self, trial_setup *trial, trial_errors *errors)
{
    for (int64_t i = 0; i < self->chosen_count; i++)
        self->pins[i] = pin_of(self, self->chosen[i], AMP_POLICY_FP32);
    return trial_run(trial, self->pins, self->chosen_count, errors);
}

static void choose_worst(amp_audit *self, int64_t count)
{
    for (self->chosen_count = 0; self->chosen_count < count; self->chosen_count++)
        self->chosen[self->chosen_count] = self->ranking[self->chosen_count].place;
}

static void drop_chosen(amp_audit *self, int64_t at)
{
    self->chosen_count--;
    memmove(&self->chosen[at], &self->chosen[at + 1],
            (size_t)(self->chosen_count - at) * sizeof *self->chosen);
}

/* Finds by bisection how many of the worst are enough, given that all of them are. */
static amp_status choose_enough(amp_audit *self, trial_setup *trial)
{
    int64_t too_few = 0, enough = self->ranked_count;
    while (enough - too_few > 1) {
        trial_errors errors;
        int64_t count = (too_few + enough) / 2;
        choose_worst(self, count);
        TRY(try_chosen(self, trial, &errors));
        *(audit_accepts(self, errors) ? &enough : &too_few) = count;
    }
    choose_worst(self, enough);
    return AMP_OK;
}

/* Some may have come along only because they rank above one that is needed. */
static amp_status drop_needless(amp_audit *self, trial_setup *trial)
{
    for (int64_t at = self->chosen_count - 2; at >= 0; at--) {
        trial_errors errors;
        int64_t dropped = self->chosen[at];
        drop_chosen(self, at);
        TRY(try_chosen(self, trial, &errors));
        if (audit_accepts(self, errors))
            continue;
        memmove(&self->chosen[at + 1], &self->chosen[at],
                (size_t)(self->chosen_count++ - at) * sizeof *self->chosen);
        self->chosen[at] = dropped;
    }
    return AMP_OK;
}

/* Whether the chosen modules cover every one in `outer` that would lower its inputs. */
static bool is_covered(const amp_audit *self, int64_t outer)
{
    for (int64_t i = 0; i < self->ranked_count; i++) {
        int64_t index = self->ranking[i].place;
        bool covered =
            self->ranking[i].only_follows || !outline_contains(&self->outline, outer, index);
        for (int64_t c = 0; c < self->chosen_count && !covered; c++)
            covered = outline_contains(&self->outline, self->chosen[c], index);
        if (!covered)
            return false;
    }
    return true;
}

/* Names a module in place of several that make up all of it. */
static void merge_into_parents(amp_audit *self)
{
    for (int64_t outer = self->outline.count - 1; outer >= ROOT; outer--) {
        int64_t first = 0, inside = 0;
        for (int64_t at = self->chosen_count - 1; at >= 0; at--) {
            if (outline_contains(&self->outline, outer, self->chosen[at])) {
                first = at;
                inside++;
            }
        }
        if (inside < 2 || !is_covered(self, outer))
            continue;
        for (int64_t at = self->chosen_count - 1; at > first; at--)
            if (outline_contains(&self->outline, outer, self->chosen[at]))
                drop_chosen(self, at);
        self->chosen[first] = outer;
    }
}

static amp_status choose(amp_audit *self, trial_setup *trial)
{
    self->after = self->before;
    if (audit_accepts(self, self->before) || self->ranked_count == 0)
        return AMP_OK;
    choose_worst(self, self->ranked_count);
    TRY(try_chosen(self, trial, &self->after));
    if (audit_accepts(self, self->after)) {
        TRY(choose_enough(self, trial));
        TRY(drop_needless(self, trial));
    }
    merge_into_parents(self);
    for (int64_t i = 0; i < self->chosen_count; i++)
        self->paths[i] = self->outline.places[self->chosen[i]].path;
    return try_chosen(self, trial, &self->after); /* which leaves their pins too */
}

/* ---- The whole ---- */

/* That of the first tensor off the CPU, if any is. */
static const device_type *deciding_type(const trial_setup *trial)
{
    for (int64_t i = 0; i < trial->model->state->count + trial->input_count; i++) {
        const amp_tensor *tensor = trial_tensor(trial, i);
        if (!amp_is_none(tensor) && tensor_device(tensor) != device_host())
            return tensor_device(tensor)->type;
    }
    return device_host()->type;
}

static amp_status read_batch(trial_setup *trial, const amp_audit_options *options)
{
    if (options->function) {
        trial->function =
            user_function_new(CALL, options->function, trial->inputs, trial->input_count);
        return trial->function ? AMP_OK : error_last();
    }
    if (trial->input_count != 1 || !trial->inputs)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": a model takes one input, not %d; give a function",
                    trial->input_count);
    return tensor_require(trial->inputs[0], CALL, "the input");
}

static amp_status set_up(amp_audit *self, trial_setup *trial, amp_module *model,
                         const amp_audit_options *options)
{
    if (monitor_is_in_step())
        return FAIL(AMP_ERR_STATE, CALL ": a monitor's step is open; audit between steps");
    if (!(options->tolerance > 0 && isfinite(options->tolerance)))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the tolerance is %g; it must be above 0 and finite",
                    options->tolerance);
    TRY(outline_build(CALL, &self->outline, model, options->outline));
    trial->model = &self->outline;
    const device_type *type = deciding_type(trial);
    trial->device_type = type->name;
    trial->dtype = options->dtype == AMP_DTYPE_DEFAULT ? autocast_dtype(type) : options->dtype;
    if (!dtype_is_low(trial->dtype))
        return FAIL(AMP_ERR_DTYPE,
                    CALL ": autocast takes bfloat16 or float16, not %s; to audit float8, convert "
                         "the model first",
                    amp_dtype_name(trial->dtype));
    self->dtype = trial->dtype;
    self->tolerance = options->tolerance;
    size_t room = (size_t)self->outline.count + 1;
    self->ranking = memory_new(room, sizeof *self->ranking);
    self->chosen = memory_new(room, sizeof *self->chosen);
    self->pins = memory_new(room, sizeof *self->pins);
    self->paths = (const char **)memory_new(room, sizeof(char *));
    return error_stuck();
}

static amp_status run(amp_audit *self, trial_setup *trial)
{
    TRY(trial_prepare(trial));
    TRY(survey(self, trial));
    for (int64_t i = 0; i < self->ranked_count; i++)
        TRY(measure_alone(self, trial, &self->ranking[i]));
    qsort(self->ranking, (size_t)self->ranked_count, sizeof *self->ranking, worst_first);
    TRY(choose(self, trial));
    return audit_describe(self);
}

amp_audit *amp_audit_run(amp_module *model, amp_tensor *const *inputs, int32_t count,
                         const amp_audit_options *their_options)
{
    amp_audit_options options = defaults;
    trial_setup trial = {.inputs = inputs, .input_count = count};
    amp_audit *self = NULL;
    amp_scope scope = amp_scope_begin();
    if (sized_read(CALL, &options, sizeof options, their_options) == AMP_OK &&
        read_batch(&trial, &options) == AMP_OK && error_stuck() == AMP_OK)
        self = scope_adopt(object_new(sizeof *self, destroy_audit));
    if (self && set_up(self, &trial, model, &options) == AMP_OK) {
        /* While anything observes, compiled functions run eagerly, and keep no trace of a trial. */
        op_observer idle = {0};
        observer_add(&idle);
        run(self, &trial);
        observer_remove(&idle);
    }
    trial_destroy(&trial);
    return scope_return(scope, self);
}

amp_status amp_override_audited_begin(const amp_audit *audit)
{
    amp_status status = require_handle(audit, "override", "the audit");
    return status == AMP_OK ? override_begin_pins(audit->pins, audit->chosen_count)
                            : override_failed(status);
}
