#include "io/training_format.h"

#include "base/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const field group_fields[] = {
    {"lr", offsetof(amp_optimizer_options, lr), .dtype = AMP_FLOAT64},
    {"weight_decay", offsetof(amp_optimizer_options, weight_decay), .dtype = AMP_FLOAT64},
    {"beta1", offsetof(amp_optimizer_options, beta1), .dtype = AMP_FLOAT64},
    {"beta2", offsetof(amp_optimizer_options, beta2), .dtype = AMP_FLOAT64},
    {"eps", offsetof(amp_optimizer_options, eps), .dtype = AMP_FLOAT64},
    {"momentum", offsetof(amp_optimizer_options, momentum), .dtype = AMP_FLOAT64},
    {"dampening", offsetof(amp_optimizer_options, dampening), .dtype = AMP_FLOAT64},
    {"nesterov", offsetof(amp_optimizer_options, nesterov), .dtype = AMP_BOOL},
    {"stochastic_rounding", offsetof(amp_optimizer_options, stochastic_rounding), AMP_BOOL,
     .optional = true},
    {"rounding_seed", offsetof(amp_optimizer_options, rounding_seed), AMP_INT64, .optional = true},
    {"max_grad_norm", offsetof(amp_optimizer_options, max_grad_norm), AMP_FLOAT64,
     .optional = true},
    {"master_weights", offsetof(amp_optimizer_options, master_weights), AMP_BOOL, .optional = true},
    {0},
};

const field schedule_fields[] = {
    {"warmup_steps", offsetof(amp_schedule, warmup_steps), .dtype = AMP_INT64},
    {"total_steps", offsetof(amp_schedule, total_steps), .dtype = AMP_INT64},
    {"final_factor", offsetof(amp_schedule, final_factor), .dtype = AMP_FLOAT64},
    {0},
};

const field scaler_fields[] = {
    {"scale", offsetof(amp_scaler_state, scale), .dtype = AMP_FLOAT64},
    {"growth_factor", offsetof(amp_scaler_state, growth_factor), .dtype = AMP_FLOAT64},
    {"backoff_factor", offsetof(amp_scaler_state, backoff_factor), .dtype = AMP_FLOAT64},
    {"growth_interval", offsetof(amp_scaler_state, growth_interval), .dtype = AMP_INT64},
    {"growth_tracker", offsetof(amp_scaler_state, growth_tracker), .dtype = AMP_INT64},
    {"overflow_tracker", offsetof(amp_scaler_state, overflow_tracker), .dtype = AMP_INT64},
    {0},
};

const field generator_fields[] = {
    {"seed", offsetof(generator_state, seed), .dtype = AMP_INT64},
    {"position", offsetof(generator_state, position), .dtype = AMP_INT64},
    {0},
};

entry_name name_of(const char *format, ...)
{
    entry_name name;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(name.text, sizeof name.text, format, arguments) >= MAX_NAME_BYTES)
        error_record(AMP_ERR_ARGUMENT, "training_state: the name \"%.128s...\" is too long",
                     name.text);
    va_end(arguments);
    return name;
}

void amp_training_state_init(amp_training_state *state, size_t size)
{
    amp_training_state defaults = {.generator = amp_default_generator()};
    sized_init(state, size, &defaults, sizeof defaults);
}

const char *weight_name(const amp_list *weights, const amp_tensor *tensor)
{
    const char *first = NULL;
    for (int64_t i = 0; i < weights->count; i++) {
        const list_entry *entry = &weights->entries[i];
        if (entry->tensor == tensor && (!first || strcmp(entry->name, first) < 0))
            first = entry->name;
    }
    return first;
}

static amp_status check_optimizer(const char *call, const amp_training_state *state, int64_t number)
{
    const amp_optimizer *optimizer = state->optimizers[number];
    TRY(require_handle(optimizer, call, "an optimizer"));
    TRY(optimizer_check_shards(call, optimizer));
    for (int64_t i = 0; i < optimizer->parameter_count; i++)
        if (!weight_name(state->weights, optimizer->parameters[i].tensor))
            return FAIL(AMP_ERR_ARGUMENT,
                        "%s: parameter %" PRId64 " of optimizer %" PRId64
                        " is not among the weights",
                        call, i, number);
    return AMP_OK;
}

amp_status training_state_read(const char *call, amp_training_state *ours,
                               const amp_training_state *theirs)
{
    amp_training_state_init(ours, sizeof *ours);
    TRY(require_pointer(theirs, call, "the state"));
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    TRY(require_handle(ours->weights, call, "the list of weights"));
    if (ours->optimizer_count < 0 || (ours->optimizer_count > 0 && !ours->optimizers))
        return FAIL(AMP_ERR_ARGUMENT, "%s: there is no list of %" PRId64 " optimizers", call,
                    ours->optimizer_count);
    for (int64_t i = 0; i < ours->optimizer_count; i++)
        TRY(check_optimizer(call, ours, i));
    if (ours->scaler && !amp_scaler_is_enabled(ours->scaler))
        ours->scaler = NULL;
    return AMP_OK;
}
