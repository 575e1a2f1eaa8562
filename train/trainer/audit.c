/* The audit of a model on its first batch. */
#include "trainer/batch.h"
#include "trainer/options.h"

typedef struct audited {
    amp_model *model;
    const amp_list *batch;
} audited;

/* Returns the outputs and the loss. */
static amp_status run_batch(amp_context *context, amp_tensor *const *tensors, int32_t count,
                            void *user_data)
{
    const audited *self = user_data;
    amp_scope scope = amp_scope_begin();
    amp_list *batch = batch_like(self->batch, tensors, count);
    amp_context_return(context, amp_model_forward(self->model, batch));
    amp_context_return(context, amp_model_loss(self->model, batch));
    return amp_scope_end(scope);
}

static amp_audit *audit(amp_model *model, amp_dataset *data, const run_options *run,
                        double tolerance)
{
    amp_batch_options rows;
    amp_batch_options_init(&rows, sizeof rows);
    rows.batch_size = run->given.batch_size;
    rows.seed = run->given.seed;
    rows.device = run->device;
    audited self = {model, amp_dataset_batch(data, 0, &rows)};
    amp_tensor *inputs[MOST_BATCH_TENSORS];
    int32_t count = batch_tensors(self.batch, inputs);

    amp_function function;
    amp_function_init(&function, sizeof function);
    function.forward = run_batch;
    function.user_data = &self;
    amp_audit_options options;
    amp_audit_options_init(&options, sizeof options);
    options.dtype = run->precision.autocast;
    options.tolerance = tolerance;
    options.function = &function;
    return self.batch ? amp_audit_run(amp_model_module(model), inputs, count, &options) : NULL;
}

static amp_status prepare(run_options *run, amp_model *model, amp_dataset *data,
                          const amp_trainer_options *options)
{
    TRY(CHECK_HANDLE(model));
    TRY(CHECK_HANDLE(data));
    TRY(options_read(run, options, amp_model_device(model)));
    if (run->precision.autocast == AMP_DTYPE_DEFAULT)
        return FAIL(AMP_ERR_ARGUMENT, "`precision`: an audit sets a low precision against fp32, so "
                                      "it cannot be fp32 itself");
    TRY(check_data_suits_model(data, model));
    return recipe_begin(model, &run->recipe);
}

amp_audit *amp_model_audit(amp_model *model, amp_dataset *data, const amp_trainer_options *options,
                           double tolerance)
{
    amp_scope scope = amp_scope_begin();
    run_options run;
    amp_audit *found = NULL;
    if (prepare(&run, model, data, options) == AMP_OK) {
        found = audit(model, data, &run, tolerance);
        recipe_end(model);
    }
    return amp_scope_return(scope, found);
}
