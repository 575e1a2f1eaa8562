/* Finding out why a mixed-precision run went wrong: the monitor, its report, and the audit.
 *
 *     amp_monitor_begin(monitor);
 *     ... forward, backward, step, update ...
 *     amp_monitor_end(monitor);
 *     puts(amp_monitor_summary(monitor));
 *
 * A module is known by its path, such as "h.0.mlp". The model's own is "". An op belongs to the
 * innermost module that was running, and its backward belongs there too.
 */
#ifndef AMPKIT_MONITOR_H
#define AMPKIT_MONITOR_H

#include <ampkit/function.h>
#include <ampkit/nn.h>
#include <ampkit/scaler.h>

#define AMP_FINDING_INPUTS 8 /* the most inputs that a finding describes */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- For bindings, whose modules hold their members outside of C ---- */

/* A model's modules and tensors. Each module must call amp_module_enter() when it runs. */
typedef struct amp_outline {
    size_t size;
    amp_module *const *modules; /* all but the model itself, each before its children */
    const char *const *paths;
    int64_t count;
    const amp_list *state; /* parameters and buffers by path; NULL for none */
} amp_outline;

/* Sets everything to 0 and NULL. */
AMP_API void amp_outline_init(amp_outline *outline, size_t size);

/* ---- The monitor. It changes no result, and serves one thread at a time. ---- */

typedef struct amp_monitor amp_monitor;

typedef struct amp_monitor_options {
    size_t size;
    int64_t every;      /* 1: watch the first step and then every Nth; 0 for none */
    int64_t steps_done; /* 0; the steps already taken, if resuming. Steps are numbered from 1. */
    /* NULL; retained. With it, an overflow that a lower loss scale will fix is not reported. */
    amp_scaler *scaler;
    const char *name;           /* "run": for the report; copied */
    const amp_outline *outline; /* NULL: the model's own members */
} amp_monitor_options;

/* Fills in the defaults. */
AMP_API void amp_monitor_options_init(amp_monitor_options *options, size_t size);

/* Returns a new reference, which retains the modules and tensors that `model` has now.
 * AMP_ERR_ARGUMENT for a negative option. */
AMP_API amp_monitor *amp_monitor_new(amp_module *model, const amp_monitor_options *options);

/* Call these around each step, on the thread that takes it. They pair as amp_autocast_begin() and
 * its end do. A step that is watched waits for the device after each op, and compiled functions run
 * eagerly in it; any other runs as if there were no monitor.
 *
 * Begin gives AMP_ERR_STATE inside another step, and while another thread is in this monitor's. End
 * gives AMP_ERR_STATE outside this monitor's, and any error that interrupted the monitoring; the
 * step itself is unaffected by that. */
AMP_API amp_status amp_monitor_begin(amp_monitor *monitor);
AMP_API amp_status amp_monitor_end(amp_monitor *monitor);

/* Watches the next step, whatever `every` says. With `again`, that step repeats the latest one and
 * keeps its number: a batch that is replayed to see what went wrong. */
AMP_API amp_status amp_monitor_watch_next(amp_monitor *monitor, bool again);

/* Adds the latest step's loss to the history that the report draws, with the scaler's scale and
 * whether it skipped the step; so call it after the update. It then waits, and fails, as
 * amp_scaler_get_scale() does. The history takes bounded memory. AMP_ERR_STATE before any step. */
AMP_API amp_status amp_monitor_record(amp_monitor *monitor, double loss);

typedef enum amp_metric {
    AMP_METRIC_VALIDATION_LOSS = 0,
    AMP_METRIC_LEARNING_RATE = 1,
    AMP_METRIC_STEP_MS = 2
} amp_metric;

/* Adds a value for the latest step, which the report draws too; before any step, for the run's
 * start. One that is not finite is left out. AMP_ERR_ARGUMENT for an unknown metric. */
AMP_API amp_status amp_monitor_record_metric(amp_monitor *monitor, amp_metric metric, double value);

/* ---- Its results ---- */

typedef enum amp_finding_kind {
    /* Where inf or NaN came from */
    AMP_FINDING_DATA = 0,              /* a tensor from outside held it */
    AMP_FINDING_WEIGHTS = 1,           /* a parameter or a buffer held it before the step */
    AMP_FINDING_FORWARD_OVERFLOW = 2,  /* which no loss scale fixes */
    AMP_FINDING_BACKWARD_OVERFLOW = 3, /* which a lower loss scale may fix */
    AMP_FINDING_INVALID_OPERATION = 4, /* such as log(-1) or 1 / 0, in any precision */
    /* Silent precision loss */
    AMP_FINDING_UNDERFLOW = 5,         /* gradients rounded to 0 */
    AMP_FINDING_LOST_UPDATES = 6,      /* 16-bit weights that an update did not move */
    AMP_FINDING_FLOAT8_CLIPPED = 7,    /* values past the format's largest, after any scaling */
    AMP_FINDING_FLOAT8_FLUSHED = 8,    /* values rounded to 0, after any scaling; 4-bit ones too */
    AMP_FINDING_QUANTIZATION_ERROR = 9 /* a layer's matmul is far off for its recipe */
} amp_finding_kind;

/* The monitor owns the strings, which are valid until its next step begins or ends. */
typedef struct amp_finding {
    size_t size;
    amp_finding_kind kind;
    amp_dtype dtype;
    int64_t step;
    const char *module;    /* the path; NULL outside the model, as in a loss */
    const char *op;        /* in backward, the op whose gradient it was; NULL for an update */
    const char *parameter; /* the path of the one at fault, or NULL */
    const char *text;      /* the cause and the fix, in plain sentences */
    double share;          /* fraction of values affected, or a matmul's error; else NaN */
    /* For inf or NaN: the largest magnitude in each of the first floating-point inputs. */
    double input_magnitudes[AMP_FINDING_INPUTS];
    int32_t input_count;
    bool in_backward;
} amp_finding;

/* How many findings there are: 0 for a healthy run, and -1 after an error. */
AMP_API int64_t amp_monitor_finding_count(amp_monitor *monitor);

/* Sources of inf and NaN come first, the earliest of each kind. Precision losses follow by kind,
 * the worst first. AMP_ERR_INDEX out of range. */
AMP_API amp_status amp_monitor_get_finding(amp_monitor *monitor, int64_t index,
                                           amp_finding *finding, size_t size);

/* The findings as text; and everything as one JSON object, with each module's histograms and
 * fractions (docs/diagnosis.md has its keys). Each is owned by the monitor, valid until the next
 * call of either, and NULL after an error. */
AMP_API const char *amp_monitor_summary(amp_monitor *monitor);
AMP_API const char *amp_monitor_json(amp_monitor *monitor);

/* Writes one self-contained HTML page that shows `runs`, which are texts from amp_monitor_json(),
 * on shared axes. A path that ends in ".json" gets them as an array instead. The file is replaced
 * as by amp_safetensors_save(). AMP_ERR_ARGUMENT unless there are 1 to 8 runs; AMP_ERR_FORMAT for a
 * text that is not a monitor's; AMP_ERR_IO. */
AMP_API amp_status amp_report_save(const char *path, const char *title, const char *const *runs,
                                   int32_t count);

/* ---- The audit ---- */

typedef struct amp_audit amp_audit; /* the result of amp_audit_run() */

typedef struct amp_audit_options {
    size_t size;
    amp_dtype dtype;  /* AMP_DTYPE_DEFAULT: the current autocast dtype of the model's device */
    double tolerance; /* 0.05: the error allowed, relative to the fp32 result's 2-norm */
    /* NULL: amp_forward() on the one input. Else its `forward` runs the model on the inputs, many
     * times, and returns one or more outputs. It is copied and destroyed as by amp_apply(). */
    const amp_function *function;
    const amp_outline *outline; /* NULL: the model's own members */
} amp_audit_options;

/* Fills in the defaults. */
AMP_API void amp_audit_options_init(amp_audit_options *options, size_t size);

/* Runs one batch in fp32 and under autocast, then with each module alone under autocast, and finds
 * a small set of modules to keep in fp32 so that the outputs and the parameters' gradients are
 * within the tolerance. The gradients are those of the last output, such as a loss; if it has more
 * than one element, along a fixed random direction. In float16 they are scaled as a scaler would.
 *
 * Returns a new reference. Inputs, weights, gradients, buffers and generators are left as they
 * were. AMP_ERR_ARGUMENT for a tolerance that is not positive, and if the fp32 result is not
 * finite; AMP_ERR_DTYPE unless the dtype is a 16-bit one; AMP_ERR_STATE inside a monitor's step. */
AMP_API amp_audit *amp_audit_run(amp_module *model, amp_tensor *const *inputs, int32_t count,
                                 const amp_audit_options *options);

/* Errors are relative to fp32, in the 2-norm, and INFINITY for a result that is not finite. */
typedef struct amp_audit_result {
    size_t size;
    double output_error, gradient_error;                       /* without overrides */
    double overridden_output_error, overridden_gradient_error; /* with the overrides */
    /* The modules' paths, most important first; the audit owns them. */
    const char *const *overrides;
    int64_t override_count;
    bool within_tolerance; /* with the overrides; false if none can do it */
    /* Instead of overrides: the paths of a small set of layers to leave out of their recipe, so
     * that the errors are within the tolerance, or within 1.25 times those of the model with no
     * recipe. */
    const char *const *unquantized;
    int64_t unquantized_count;
    double unquantized_output_error, unquantized_gradient_error; /* with those left out */
} amp_audit_result;

/* AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_audit_get_result(const amp_audit *audit, amp_audit_result *result,
                                        size_t size);

/* The result with the ranking of the modules, as text and as one JSON object. The audit owns both.
 * NULL gives NULL. */
AMP_API const char *amp_audit_summary(const amp_audit *audit);
AMP_API const char *amp_audit_json(const amp_audit *audit);

/* As amp_override_module_begin() with AMP_POLICY_FP32, for all of the audit's overrides at once.
 * One amp_override_end() ends them. */
AMP_API amp_status amp_override_audited_begin(const amp_audit *audit);

#ifdef __cplusplus
}
#endif

#endif
