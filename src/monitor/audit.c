/* Ranking a model's modules by the error that each adds.
 *
 * A module's own rounding says little: what counts is how the rest of the model amplifies it. So
 * each is measured end to end, in a run in which it alone is left to autocast. */
#include "monitor/audit.h"

#include "base/memory.h"
#include "base/options.h"
#include "formats/limits.h"
#include "monitor/monitor.h"
#include "quant/scaled_linear.h"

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
    audit_fix_destroy(&self->overrides);
    audit_fix_destroy(&self->unquantized);
    free(self->summary);
    free(self->json);
}

/* ---- Ranking ---- */

/* Flags for what a module's own ops did. */
enum { RAN_LOW = 1, RAN_WIDE = 2, LOWERED_AN_INPUT = 4, RAN_RECIPE = 8 };

typedef struct low_finder {
    op_observer observer;
    const outline *model;
    uint8_t *seen; /* for each module */
    const char *recipe;
} low_finder;

/* NULL if it has none. */
static const char *recipe_of(const op_call *call)
{
    if (call->op == &scaled_linear_op)
        return ((const recipe *)call->attributes)->name;
    return is_int8_mode(call->matmul) ? "int8" : NULL;
}

/* The fused loss multiplies in 16 bits, though its result is float32. */
static bool computed_low(const op_event *event)
{
    const op_call *call = event->ran;
    bool multiplies = call->matmul != AMP_MATMUL_DEFAULT;
    return dtype_is_below_float32(event->outputs[0]->dtype) ||
           (multiplies && dtype_is_below_float32(call->inputs[0]->dtype));
}

static void note_low_op(op_observer *observer, const op_event *event)
{
    low_finder *self = (low_finder *)observer;
    const op_def *op = event->ran->op;
    if (event->backward_of || !(op->launch || op->expression) || op->only_copies ||
        !is_floating_tensor(event->outputs[0]))
        return;
    uint8_t *seen = &self->seen[self->model->current];
    *seen |= computed_low(event) ? RAN_LOW : RAN_WIDE;
    const char *name = recipe_of(event->ran);
    if (name) {
        *seen |= RAN_RECIPE;
        self->recipe = !self->recipe || strcmp(self->recipe, name) == 0 ? name : "quantized";
    }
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
                         .seen = memory_new((size_t)self->outline.count, sizeof(uint8_t))};
    if (!finder.seen)
        return AMP_ERR_MEMORY;
    module_set_watcher(&self->outline.watcher);
    observer_add(&finder.observer);
    amp_status status = trial_run(trial, self->overrides.pins, 0, &self->before);
    observer_remove(&finder.observer);
    module_set_watcher(NULL);
    self->recipe = finder.recipe;
    for (int64_t index = ROOT; index < self->outline.count; index++)
        if (finder.seen[index] & (RAN_LOW | RAN_RECIPE))
            self->ranking[self->ranked_count++] =
                (ranked_module){.module_index = index,
                                .only_follows = finder.seen[index] == RAN_LOW,
                                .has_recipe = (finder.seen[index] & RAN_RECIPE) != 0};
    free(finder.seen);
    return status;
}

static amp_status measure_alone(amp_audit *self, trial_setup *trial, ranked_module *module)
{
    /* One that only follows its inputs would get them in fp32 here, so it is told to lower them. */
    amp_policy own = module->only_follows ? AMP_POLICY_LOWER : AMP_POLICY_NONE;
    pinning *pins = self->overrides.pins; /* which are not chosen yet */
    int64_t count = 0;
    pins[count++] = (pinning){NULL, "the audit", .policy = AMP_POLICY_FP32};
    for (int64_t index = ROOT; index < self->outline.count; index++)
        pins[count++] =
            audit_pin(self, index, index == module->module_index ? own : AMP_POLICY_FP32);
    return trial_run(trial, pins, count, &module->errors);
}

static int worst_first(const void *left, const void *right)
{
    const ranked_module *a = left, *b = right;
    if (worse_error(a->errors) != worse_error(b->errors))
        return worse_error(a->errors) > worse_error(b->errors) ? -1 : 1;
    return a->module_index < b->module_index ? -1 : 1;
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
        return FAIL(
            AMP_ERR_DTYPE,
            CALL ": autocast takes bfloat16 or float16, not %s; to audit float8 or int8, convert "
                 "the model first",
            amp_dtype_name(trial->dtype));
    self->dtype = trial->dtype;
    self->tolerance = options->tolerance;
    size_t room = (size_t)self->outline.count + 1;
    self->ranking = memory_new(room, sizeof *self->ranking);
    TRY(audit_fix_init(&self->overrides, &self->outline));
    TRY(audit_fix_init(&self->unquantized, &self->outline));
    return error_stuck();
}

static amp_status run(amp_audit *self, trial_setup *trial)
{
    TRY(trial_prepare(trial));
    TRY(survey(self, trial));
    for (int64_t i = 0; i < self->ranked_count; i++)
        TRY(measure_alone(self, trial, &self->ranking[i]));
    qsort(self->ranking, (size_t)self->ranked_count, sizeof *self->ranking, worst_first);
    TRY(audit_choose_fixes(self, trial));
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
    return status == AMP_OK ? override_begin_pins(audit->overrides.pins, audit->overrides.count)
                            : override_failed(status);
}
