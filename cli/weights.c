#include "weights.h"

#include "failure.h"
#include "names.h"

static const struct {
    const char *name;
    amp_dtype dtype;
    bool stochastic, master;
} choices[] = {{"fp32", AMP_DTYPE_DEFAULT, false, false},
               {"bf16", AMP_BFLOAT16, true, false},
               {"bf16-stochastic", AMP_BFLOAT16, true, false},
               {"bf16-nearest", AMP_BFLOAT16, false, false},
               {"bf16-master", AMP_BFLOAT16, true, true}};

static const char *choice_name(int index)
{
    return index < COUNT_OF(choices) ? choices[index].name : NULL;
}

bool weights_read_flag(run_settings *settings)
{
    const char *text = settings->values.of[FLAG_WEIGHTS];
    int index = text ? names_find(choice_name, text) : 0;
    if (index < 0)
        return WRONG_CALL("--weights takes %s, not '%s'", names_list(choice_name).text, text);
    settings->weights = choices[index].dtype;
    settings->stochastic_rounding = choices[index].stochastic;
    settings->master_weights = choices[index].master;
    return index == 0 || settings->precision->autocast == settings->weights ||
           WRONG_CALL("--weights %s needs --precision bf16 or one of fewer bits, not %s", text,
                      settings->precision->name);
}

static void set_rounding(const run_settings *settings, amp_optimizer_options *options)
{
    options->stochastic_rounding = settings->stochastic_rounding;
    options->rounding_seed = settings->stochastic_rounding ? (uint64_t)settings->seed : 0;
    options->master_weights = settings->master_weights;
}

amp_optimizer_options weights_optimizer_options(const run_settings *settings)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, settings->optimizer);
    options.lr = settings->lr;
    set_rounding(settings, &options);
    return options;
}

bool weights_set_rounding(const run_settings *settings, amp_optimizer *optimizer)
{
    amp_optimizer_options options;
    if (!succeeded(amp_optimizer_get_options(optimizer, 0, &options, sizeof options)))
        return false;
    set_rounding(settings, &options);
    return succeeded(amp_optimizer_set_options(optimizer, 0, &options));
}
