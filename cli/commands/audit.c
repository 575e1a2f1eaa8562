#include "arguments/load.h"
#include "commands/command.h"

#include <stdio.h>

static bool audit(const flag_values *given)
{
    settings run;
    loaded subject;
    if (!settings_read(&run, given) || !load(&run, DEFAULT_HOLDOUT, AMP_FLOAT32, &subject))
        return false;
    const amp_audit *found = amp_model_audit(subject.model, subject.data, &run.training,
                                             flag_number(given, FLAG_TOLERANCE, 0));
    if (found)
        puts(given->of[FLAG_JSON] ? amp_audit_json(found) : amp_audit_summary(found));
    return found != NULL;
}

const command_def audit_command = {
    .name = "audit",
    .summary = "rank a model's modules by the error that low precision adds",
    .description =
        "Runs a model's first batch in fp32 and in a low precision, ranks the modules by\n"
        "the error that each adds, and names the few to keep in fp32 so that the output\n"
        "and the gradients are within the tolerance. In 8 bits or fewer, it also names\n"
        "the layers to give to --keep-bf16.",
    .examples = "  ampkit audit --model cnn --precision fp16\n"
                "  ampkit audit --model gpt --init run.safetensors --precision fp8 --json",
    .bit = AUDIT,
    .run = audit,
};
