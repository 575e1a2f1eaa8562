#include "arguments/load.h"
#include "commands/command.h"
#include "output/result.h"
#include "process/ranks.h"

#include <inttypes.h>
#include <math.h>

static bool print_as_json(const settings *run, const amp_evaluation *scores,
                          const amp_dataset_info *data)
{
    bool is_text = run->preset->has & HAS_TEXT;
    return json_print(
        json_pack("{ss so ss so so so sI sI sI sI}", "model", model_name(run), "data",
                  json_from_text(run->flags.of[FLAG_DATA]), "precision", run->precision.name,
                  "loss", json_from_number(scores->loss), "perplexity",
                  json_from_number(is_text ? exp(scores->loss) : NAN), "accuracy",
                  json_from_number(scores->accuracy), "targets", (json_int_t)scores->targets,
                  "truncated_examples", (json_int_t)data->truncated, "dropped_examples",
                  (json_int_t)data->dropped, "split_examples", (json_int_t)data->split));
}

/* Doubles the context until no example is cut, or the model has no more positions. */
static bool fit_long_examples(settings *run, loaded *subject)
{
    amp_dataset_info data;
    while (amp_dataset_get_info(subject->data, &data, sizeof data) == AMP_OK &&
           data.truncated + data.dropped > data.unanswered && data.context < run->model.positions) {
        int64_t most = run->model.positions;
        set_size(run, FLAG_CONTEXT, 2 * data.context < most ? 2 * data.context : most);
        subject->data = load_data(run, FLAG_DATA, 1);
    }
    return all_is_well();
}

static bool eval(const flag_values *given)
{
    settings run;
    loaded subject;
    if (!command_needs(&eval_command, given, FLAG_INIT) || !settings_read(&run, given) ||
        !ranks_check_same_flags(&run.flags))
        return false;
    if (!(run.preset->has & HAS_FILES))
        return USAGE_ERROR("--model %s has no data to be scored on", run.preset->name);
    if (!(run.preset->has & HAS_TEXT) && !given->of[FLAG_DATA] && saved_setting(&run, "data"))
        run.flags.of[FLAG_DATA] = saved_setting(&run, "data");
    if (run.preset->has & HAS_TEXT && !command_needs(&eval_command, given, FLAG_DATA))
        return false;
    if (!load(&run, 1, inference_dtype(&run), &subject) ||
        (!given->of[FLAG_CONTEXT] && !fit_long_examples(&run, &subject)))
        return false;
    tell_of_long_examples(subject.data);
    run.training.eval_batches = 0;
    amp_evaluation scores;
    amp_dataset_info data;
    if (amp_evaluate(subject.model, subject.data, &run.training, &scores, sizeof scores) !=
            AMP_OK ||
        amp_dataset_get_info(subject.data, &data, sizeof data) != AMP_OK)
        return false;
    if (given->of[FLAG_JSON])
        return print_as_json(&run, &scores, &data);
    if (isnan(scores.accuracy))
        printf("loss %.4f, perplexity %.4g, on %" PRId64 " tokens\n", scores.loss, exp(scores.loss),
               scores.targets);
    else
        printf("loss %.4f, accuracy %.2f%%, on %" PRId64 " examples\n", scores.loss,
               100 * scores.accuracy, scores.targets);
    return true;
}

const command_def eval_command = {
    .name = "eval",
    .summary = "score a model on a data set",
    .description = "Gives a language model's loss, in nats per trained token, on all of the data;\n"
                   "or a classifier's loss and accuracy on the test set.",
    .examples = "  ampkit eval --init tuned --data held-out.jsonl\n"
                "  ampkit eval --init run.safetensors --data book.txt --precision fp32 --json",
    .bit = EVAL,
    .runs_on_ranks = true,
    .run = eval,
};
