/* Making optimizers, and their options. */
#include "optim/optimizer.h"

#include "base/memory.h"
#include "base/options.h"
#include "base/pointer_map.h"
#include "optim/algorithm.h"
#include "raw/adamw.h"
#include "tensor/list.h"

#include <ampkit/autograd.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const algorithm_def *const algorithms[] = {
    [AMP_SGD] = &sgd_algorithm,
    [AMP_ADAM] = &adam_algorithm,
    [AMP_ADAMW] = &adamw_algorithm,
    [AMP_ADAMW8BIT] = &adamw8bit_algorithm,
};

static const algorithm_def *find_algorithm(amp_algorithm algorithm)
{
    return (uint32_t)algorithm < COUNT_OF(algorithms) ? algorithms[algorithm] : NULL;
}

const char *amp_algorithm_name(amp_algorithm algorithm)
{
    return find_algorithm(algorithm) ? algorithms[algorithm]->name : NULL;
}

const algorithm_def *optimizer_algorithm(const amp_optimizer *self)
{
    return algorithms[self->groups[0].algorithm];
}

void amp_optimizer_options_init(amp_optimizer_options *options, size_t size,
                                amp_algorithm algorithm)
{
    const algorithm_def *found = find_algorithm(algorithm);
    amp_optimizer_options defaults = {.algorithm = algorithm,
                                      .stochastic_rounding = true,
                                      .lr = 1e-3,
                                      .weight_decay = found ? found->weight_decay : 0,
                                      .beta1 = 0.9,
                                      .beta2 = 0.999,
                                      .eps = 1e-8};
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status refuse_momentum(const char *call, const amp_optimizer_options *options)
{
    if (options->momentum == 0 && options->dampening == 0 && !options->nesterov)
        return AMP_OK;
    return FAIL(AMP_ERR_ARGUMENT, "%s: momentum, dampening and nesterov are SGD's; Adam has beta1",
                call);
}

amp_status refuse_master_weights(const char *call, const amp_optimizer_options *options)
{
    if (!options->master_weights)
        return AMP_OK;
    return FAIL(AMP_ERR_ARGUMENT, "%s: %s has no master_weights; adamw and adamw8bit do", call,
                amp_algorithm_name(options->algorithm));
}

static amp_status check_options(const char *call, const amp_optimizer_options *options)
{
    const struct {
        const char *name;
        double value, limit;
    } ranges[] = {
        {"lr", options->lr, INFINITY},
        {"weight_decay", options->weight_decay, INFINITY},
        {"beta1", options->beta1, 1},
        {"beta2", options->beta2, 1},
        {"eps", options->eps, INFINITY},
        {"momentum", options->momentum, INFINITY},
        {"dampening", options->dampening, INFINITY},
        {"max_grad_norm", options->max_grad_norm, INFINITY},
    };
    for (int32_t i = 0; i < COUNT_OF(ranges); i++)
        TRY(check_hyperparameter(call, ranges[i].name, ranges[i].value, ranges[i].limit));
    const algorithm_def *algorithm = find_algorithm(options->algorithm);
    if (!algorithm)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not an algorithm", call, (int)options->algorithm);
    return algorithm->validate(call, options);
}

/* Lays `theirs` over `ours`, which holds what applies without it. */
static amp_status read_options(const char *call, const amp_optimizer *self,
                               amp_optimizer_options *ours, const amp_optimizer_options *theirs)
{
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    if (self->group_count > 0 && ours->algorithm != self->groups[0].algorithm)
        return FAIL(AMP_ERR_ARGUMENT, "%s: all groups must have the optimizer's algorithm", call);
    return check_options(call, ours);
}

static const char *why_not_optimizable(const amp_tensor *parameter, const pointer_map *seen)
{
    if (parameter->node || !amp_dtype_is_floating(parameter->dtype))
        return "is not a floating-point leaf";
    return pointer_map_find(seen, parameter) >= 0 ? "is listed twice"
                                                  : tensor_why_unwritable(parameter);
}

static amp_status check_parameters(const char *call, const amp_optimizer *self,
                                   const amp_list *list, pointer_map *seen)
{
    for (int64_t i = 0; i < self->parameter_count; i++)
        TRY(pointer_map_add(seen, self->parameters[i].tensor, i));
    for (int64_t i = 0; i < list->count; i++) {
        const char *fault = why_not_optimizable(list->entries[i].tensor, seen);
        if (fault)
            return FAIL(AMP_ERR_ARGUMENT, "%s: parameter %" PRId64 " (\"%.128s\") %s", call, i,
                        list->entries[i].name, fault);
        TRY(pointer_map_add(seen, list->entries[i].tensor, i));
    }
    return AMP_OK;
}

static amp_status add_group(const char *call, amp_optimizer *self, const amp_list *list,
                            const amp_optimizer_options *options)
{
    amp_optimizer_options ours;
    amp_optimizer_options_init(&ours, sizeof ours, AMP_SGD);
    if (self->group_count > 0)
        ours = self->groups[0];
    TRY(read_options(call, self, &ours, options));
    pointer_map seen = {0};
    amp_status status = check_parameters(call, self, list, &seen);
    pointer_map_clear(&seen);
    TRY(status);
    TRY(RESERVE(self->groups, self->group_capacity, self->group_count + 1));
    TRY(RESERVE(self->parameters, self->parameter_capacity, self->parameter_count + list->count));
    for (int64_t i = 0; i < list->count; i++)
        self->parameters[self->parameter_count++] = (optimized_parameter){
            .tensor = amp_retain(list->entries[i].tensor), .group = self->group_count};
    self->groups[self->group_count++] = ours;
    return AMP_OK;
}

void parameter_state_assign(parameter_state *state, const parameter_state *value)
{
    tensor_assign(&state->steps, value->steps);
    for (int32_t i = 0; i < MAX_SLOTS; i++)
        tensor_assign(&state->slots[i], value->slots[i]);
}

static void destroy_optimizer(void *handle)
{
    amp_optimizer *self = handle;
    for (int64_t i = 0; i < self->parameter_count; i++) {
        optimized_parameter *parameter = &self->parameters[i];
        amp_release(parameter->tensor);
        for (int64_t k = 0; k < part_count(parameter); k++)
            parameter_state_assign(&part_at(parameter, k)->state, &(parameter_state){0});
        free(parameter->shards);
    }
    amp_release(self->sharding);
    amp_release(self->steps);
    amp_release(self->last_skip);
    free(self->parameters);
    free(self->groups);
}

amp_optimizer *amp_optimizer_new(const amp_list *parameters, const amp_optimizer_options *options)
{
    if (require_handle(parameters, "optimizer", "the list of parameters") != AMP_OK)
        return NULL;
    if (parameters->count == 0)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "optimizer: the list of parameters is empty");
    amp_optimizer *self = object_new(sizeof *self, destroy_optimizer);
    if (self && add_group("optimizer", self, parameters, options) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

amp_status optimizer_check_shards(const char *call, const amp_optimizer *self)
{
    for (int64_t i = 0; self->sharding && i < self->parameter_count; i++)
        if (tensor_numel(self->parameters[i].tensor) != self->parameters[i].count)
            return FAIL(AMP_ERR_STATE,
                        "%s: parameter %" PRId64 " was resized after the optimizer was sharded",
                        call, i);
    return AMP_OK;
}

static amp_status copy_shards(optimized_parameter *copy, const optimized_parameter *parameter)
{
    copy->shards = memory_new((size_t)parameter->shard_count, sizeof *copy->shards);
    if (!copy->shards)
        return AMP_ERR_MEMORY;
    copy->shard_count = parameter->shard_count;
    copy->count = parameter->count;
    for (int64_t k = 0; k < copy->shard_count; k++)
        copy->shards[k] = (optimized_parameter){.group = parameter->group,
                                                .first = parameter->shards[k].first,
                                                .count = parameter->shards[k].count};
    return AMP_OK;
}

amp_optimizer *optimizer_blank_copy(const amp_optimizer *self)
{
    amp_optimizer *copy = scope_adopt(object_new(sizeof *copy, destroy_optimizer));
    if (!copy || RESERVE(copy->groups, copy->group_capacity, self->group_count) != AMP_OK ||
        RESERVE(copy->parameters, copy->parameter_capacity, self->parameter_count) != AMP_OK)
        return NULL;
    for (int64_t i = 0; i < self->group_count; i++)
        copy->groups[copy->group_count++] = self->groups[i];
    for (int64_t i = 0; i < self->parameter_count; i++)
        copy->parameters[copy->parameter_count++] = (optimized_parameter){
            .tensor = amp_retain(self->parameters[i].tensor), .group = self->parameters[i].group};
    for (int64_t i = 0; self->sharding && i < self->parameter_count; i++)
        if (copy_shards(&copy->parameters[i], &self->parameters[i]) != AMP_OK)
            return NULL;
    copy->sharding = amp_retain(self->sharding);
    copy->schedule = self->schedule;
    return copy;
}

void optimizer_swap(amp_optimizer *a, amp_optimizer *b)
{
    /* Each keeps its own reference count. */
    enum { START = sizeof(object), BYTES = sizeof(amp_optimizer) - START };
    char held[BYTES];
    memcpy(held, (char *)a + START, BYTES);
    memcpy((char *)a + START, (char *)b + START, BYTES);
    memcpy((char *)b + START, held, BYTES);
}

static amp_optimizer *new_with_lr(const amp_list *parameters, amp_algorithm algorithm, double lr)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, algorithm);
    options.lr = lr;
    return amp_optimizer_new(parameters, &options);
}

amp_optimizer *amp_sgd(const amp_list *parameters, double lr)
{
    return new_with_lr(parameters, AMP_SGD, lr);
}

amp_optimizer *amp_adam(const amp_list *parameters, double lr)
{
    return new_with_lr(parameters, AMP_ADAM, lr);
}

amp_optimizer *amp_adamw(const amp_list *parameters, double lr)
{
    return new_with_lr(parameters, AMP_ADAMW, lr);
}

amp_optimizer *amp_adamw8bit(const amp_list *parameters, double lr)
{
    return new_with_lr(parameters, AMP_ADAMW8BIT, lr);
}

amp_status amp_optimizer_add_group(amp_optimizer *optimizer, const amp_list *parameters,
                                   const amp_optimizer_options *options)
{
    const char *call = "optimizer_add_group";
    TRY(require_handle(optimizer, call, "the optimizer"));
    TRY(require_handle(parameters, call, "the list of parameters"));
    if (optimizer->sharding)
        return FAIL(AMP_ERR_STATE, "%s: the optimizer is sharded; add all groups before that",
                    call);
    return add_group(call, optimizer, parameters, options);
}

amp_status optimizer_check_group(const char *call, const amp_optimizer *self, int64_t group)
{
    TRY(require_handle(self, call, "the optimizer"));
    if (group < 0 || group >= self->group_count)
        return FAIL(AMP_ERR_INDEX, "%s: there is no group %" PRId64 "; the optimizer has %" PRId64,
                    call, group, self->group_count);
    return AMP_OK;
}

amp_status amp_optimizer_get_options(const amp_optimizer *optimizer, int64_t group,
                                     amp_optimizer_options *options, size_t size)
{
    const char *call = "optimizer_get_options";
    TRY(optimizer_check_group(call, optimizer, group));
    return sized_write(call, options, size, &optimizer->groups[group], sizeof *options);
}

amp_status amp_optimizer_set_options(amp_optimizer *optimizer, int64_t group,
                                     const amp_optimizer_options *options)
{
    const char *call = "optimizer_set_options";
    TRY(optimizer_check_group(call, optimizer, group));
    amp_optimizer_options ours;
    amp_optimizer_options_init(&ours, sizeof ours, optimizer->groups[group].algorithm);
    TRY(read_options(call, optimizer, &ours, options));
    optimizer->groups[group] = ours;
    return AMP_OK;
}

amp_status amp_optimizer_zero_grad(amp_optimizer *optimizer)
{
    TRY(require_handle(optimizer, "optimizer_zero_grad", "the optimizer"));
    for (int64_t i = 0; i < optimizer->parameter_count; i++)
        amp_set_grad(optimizer->parameters[i].tensor, amp_none());
    return AMP_OK;
}
