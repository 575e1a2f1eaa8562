/* Fine-tunes a language model with LoRA, and has it answer a question before and after.
 *
 *     finetune HuggingFaceTB/SmolLM2-135M-Instruct examples/chats.jsonl tuned
 */
#include <ampkit/train.h>

#include <stdio.h>

static bool print_loss(const amp_event *event, void *user_data)
{
    (void)user_data;
    if (event->kind == AMP_EVENT_STEP)
        printf("step %lld: loss %.9g\n", (long long)event->step, event->loss);
    return true;
}

static void ask(amp_model *model, const char *question)
{
    amp_generate_options options;
    amp_generate_options_init(&options, sizeof options);
    options.chat = true;
    options.max_tokens = 32;
    amp_generation answer;
    if (amp_generate(model, question, &options, &answer, sizeof answer) == AMP_OK)
        printf("> %s\n%s\n", question, amp_text_data(answer.text));
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: finetune MODEL DATA FOLDER\n", stderr);
        return 2;
    }
    amp_scope scope = amp_scope_begin();
    amp_manual_seed(0);
    amp_export_check(argv[3], NULL); /* now, and not after the training */
    amp_model *model = amp_model_from_pretrained(argv[1], NULL);
    amp_dataset *data = amp_dataset_open(argv[2], amp_model_tokenizer(model), NULL);
    amp_model_add_lora(model, NULL);
    ask(model, "What is ampkit?");

    amp_trainer_options options;
    amp_trainer_options_init(&options, sizeof options);
    options.lr = 1e-3;
    options.on_event = print_loss;
    amp_trainer_run(amp_trainer_new(model, data, &options));

    ask(model, "What is ampkit?");
    amp_model_export(model, argv[3]);
    if (amp_scope_end(scope) == AMP_OK)
        return 0;
    fprintf(stderr, "finetune: %s\n", amp_error_message());
    return 1;
}
