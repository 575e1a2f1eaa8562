/* The optimizer of a run: its groups, its rounding, its schedule and its shards. */
#include "trainer/trainer.h"

#include <math.h>

enum { MAX_WARMUP_STEPS = 100 };

static amp_optimizer_options group_options(const amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    const weight_format *weights = self->options.weights;
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, given->optimizer);
    options.lr = self->result.lr;
    options.beta2 = given->beta2;
    options.weight_decay = isnan(given->weight_decay) ? options.weight_decay : given->weight_decay;
    options.max_grad_norm = given->max_grad_norm;
    options.stochastic_rounding = weights && weights->stochastic;
    options.rounding_seed = options.stochastic_rounding ? given->seed : 0;
    options.master_weights = weights && weights->master;
    return options;
}

static amp_schedule schedule_of(const amp_trainer *self)
{
    const amp_trainer_options *given = &self->options.given;
    int64_t steps = self->result.total_steps;
    amp_schedule schedule;
    amp_schedule_init(&schedule, sizeof schedule);
    schedule.warmup_steps =
        given->warmup_steps >= 0 ? given->warmup_steps : min_int(steps / 10, MAX_WARMUP_STEPS);
    if (given->final_lr_factor < 1 && steps > schedule.warmup_steps) {
        schedule.total_steps = steps;
        schedule.final_factor = given->final_lr_factor;
    }
    return schedule;
}

amp_status create_optimizer(amp_trainer *self, bool one_group)
{
    amp_list *all = amp_module_parameters(amp_model_module(self->model));
    amp_list *decayed = amp_list_new(), *undecayed = amp_list_new();
    for (int64_t i = 0; i < amp_list_count(all); i++) {
        amp_tensor *parameter = amp_list_tensor(all, i);
        if (!amp_requires_grad(parameter))
            continue;
        bool decays = one_group || amp_tensor_ndim(parameter) > 1;
        amp_list_append(decays ? decayed : undecayed, amp_list_name(all, i), parameter);
        self->result.parameters += amp_tensor_numel(parameter);
    }
    amp_optimizer_options options = group_options(self);
    self->optimizer = amp_retain(amp_optimizer_new(decayed, &options));
    options.weight_decay = 0;
    if (amp_list_count(undecayed) > 0)
        amp_optimizer_add_group(self->optimizer, undecayed, &options);
    amp_schedule schedule = schedule_of(self);
    amp_optimizer_set_schedule(self->optimizer, &schedule);
    if (self->replica && self->options.given.shard_optimizer)
        amp_replica_shard_optimizer(self->replica, self->optimizer, true);
    return amp_error_stuck();
}
