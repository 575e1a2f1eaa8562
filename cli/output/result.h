/* A run's result, as the JSON that --json prints and that the table is made from. */
#ifndef AMPKIT_CLI_OUTPUT_RESULT_H
#define AMPKIT_CLI_OUTPUT_RESULT_H

#include "arguments/settings.h"
#include "output/json.h"

/* NULL without memory. `sample` may be NULL. */
json_t *result_new(const settings *run, const amp_dataset_info *data,
                   const amp_trainer_result *result, const char *sample);

amp_precision_info result_precision(const json_t *result);

/* Prints the engines' shares, if the precision asks for int8. */
void result_print_engines(const json_t *result);

/* Says on standard error how many examples did not fit the context, or have no answer. */
void tell_of_long_examples(const amp_dataset *data);

#endif
