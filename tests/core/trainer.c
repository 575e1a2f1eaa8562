#include "core/trainer.h"

enum { CLASSES = 4 };

static void draw_data(trainer *self)
{
    int64_t width = self->setup.width;
    amp_generator *generator = amp_generator_new(self->setup.seed);
    for (int64_t i = 0; i < amp_list_count(self->parameters); i++) {
        amp_tensor *values = amp_detach(amp_list_tensor(self->parameters, i));
        amp_fill_normal(values, 0, 1.0 / (double)width, generator);
    }
    self->x = amp_empty(AMP_DIMS(width, width), AMP_FLOAT32, self->setup.device);
    amp_fill_normal(self->x, 0, 1, generator);
    self->labels = amp_argmax(amp_narrow(self->x, 1, 0, CLASSES), 1, false);
}

static amp_optimizer *new_optimizer(const amp_list *parameters, bool adamw)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, adamw ? AMP_ADAMW : AMP_SGD);
    options.lr = adamw ? 0.01 : 0.1;
    options.momentum = adamw ? 0 : 0.9;
    amp_optimizer *optimizer = amp_optimizer_new(parameters, &options);

    amp_schedule schedule;
    amp_schedule_init(&schedule, sizeof schedule);
    schedule.warmup_steps = 3;
    schedule.total_steps = 200;
    amp_optimizer_set_schedule(optimizer, &schedule);
    return optimizer;
}

trainer trainer_new(trainer_setup setup)
{
    trainer self = {.setup = setup};
    bool half = setup.precision == AMP_FLOAT16;
    amp_module *layers[] = {amp_nn_linear(setup.width, setup.width, true), amp_nn_relu(),
                            amp_nn_linear(setup.width, CLASSES, true)};
    self.net = amp_nn_sequential(layers, 3);
    amp_module_to(self.net, setup.device, AMP_DTYPE_DEFAULT);
    self.parameters = amp_module_parameters(self.net);
    draw_data(&self);
    self.optimizer = new_optimizer(self.parameters, half);

    amp_scaler_options options;
    amp_scaler_options_init(&options, sizeof options);
    options.enabled = half;
    options.init_scale = 1024;
    options.growth_interval = 3;
    self.scaler = amp_scaler_new(setup.device, &options);
    return self;
}

amp_status trainer_step(const trainer *self, double *loss)
{
    amp_autocast_options autocast;
    amp_autocast_options_init(&autocast, sizeof autocast);
    autocast.dtype = self->setup.precision;
    autocast.enabled = autocast.dtype != AMP_FLOAT32;

    amp_scope step = amp_scope_begin();
    amp_autocast_begin_with(self->setup.device, &autocast);
    amp_tensor *value = amp_cross_entropy(amp_forward(self->net, self->x), self->labels);
    amp_autocast_end();
    if (loss)
        *loss = amp_item(value);
    amp_backward(amp_scaler_scale(self->scaler, value));
    if (autocast.dtype == AMP_FLOAT16) {
        amp_scaler_unscale(self->scaler, self->optimizer);
        amp_clip_grad_norm(self->parameters, 0.125);
    }
    amp_scaler_step(self->scaler, self->optimizer);
    amp_scaler_update(self->scaler);
    amp_optimizer_zero_grad(self->optimizer);
    return amp_scope_end(step);
}
