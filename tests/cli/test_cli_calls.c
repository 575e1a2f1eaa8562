/* Commands, flags, help and exit statuses. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

#define TINY_RECIPE "--model recipe --width 8 --batch-size 4 --steps 2"

TEST(a_usage_error_gets_one_line_and_status_2)
{
    static const char *const calls[][2] = {
        {"", "name a command: info, train, eval, generate, tokenize, export, compare or audit"},
        {"--json", "name a command"},
        {"trian", "did you mean train?"},
        {"frobnicate", "try info, train, eval, generate,"},
        {"help frobnicate", "unknown command 'frobnicate'"},
        {"train mlp", "'mlp' follows no flag"},
        {"train --epoch 3", "did you mean --epochs?"},
        {"train --batch_size=3", "'--batch_size'; did you mean --batch-size?"},
        {"train --batch 3", "did you mean --batch-size?"},
        {"train --num-layers 3", "did you mean --layers?"},
        {"train -steps 3", "did you mean --steps?"},
        {"train --frobnicate", "unknown flag '--frobnicate'; see --help"},
        {"train --", "unknown flag '--'"},
        {"train --steps", "--steps needs a value"},
        {"train --steps=", "--steps needs a value"},
        {"train --data --json", "--data needs a value"},
        {"train --json=yes", "--json takes no value"},
        {"train --model resnet", "--model takes mlp, cnn, gpt or recipe, not 'resnet'"},
        {"train --precision fp64", "--precision takes fp32, bf16, fp16, fp8, int8, int8-backward, "
                                   "blockwise, mxfp8 or nvfp4, not 'fp64'"},
        {"train --device gpu", "--device takes cpu, cuda,"},
        {"train --device cpu:x", "not 'cpu:x'"},
        {"train --steps 0", "--steps takes a whole number from 1"},
        {"train --steps 1.5", "not '1.5'"},
        {"train --epochs -1", "--epochs takes"},
        {"train --batch-size 0", "--batch-size takes"},
        {"train --layers 0", "--layers takes"},
        {"train --width 4294967296", "--width takes"},
        {"train --threads 1025", "--threads takes a whole number from 1 to 1024"},
        {"train --seed 99999999999999999999", "--seed takes"},
        {"train --lr -1", "--lr takes"},
        {"train --lr nan", "--lr takes"},
        {"train --lr 0,1", "--lr takes"},
        {"train --model 'a\nb'", "not 'a?b'"},
        {"train --model recipe --epochs 1", "--model recipe has no use for --epochs"},
        {"compare --model recipe --data .", "--model recipe has no use for --data"},
        {"train --lora 4", "--model mlp has no use for --lora"},
        {"train --model gpt --lora-base int8", "--lora-base needs --lora RANK"},
        {"train --model gpt --export-adapter a", "--export-adapter needs --lora"},
        {"train --clip -1", "--clip takes a number from 0 up"},
        {"train --grad-accum 0", "--grad-accum takes"},
        {"eval --data x", "eval needs --init MODEL"},
        {"generate --init x", "generate needs --prompt TEXT"},
        {"generate --top-p 2", "--top-p takes a number from 0 to 1"},
        {"tokenize --init x", "tokenize needs --data PATH"},
        {"export --init x", "export needs --export DIR"},
        {"info --steps 1", "info has no use for --steps"},
    };
    for (int i = 0; i < LENGTH(calls); i++)
        assert_refused(ampkit("%s", calls[i][0]), 2, calls[i][1]);
}

TEST(a_failed_run_gets_one_line_and_status_1)
{
    assert_refused(ampkit("train " TINY_RECIPE " --device mps"), 1, "there is no mps device");
    assert_refused(ampkit("train " TINY_RECIPE " --device cpu:1"), 1, "there is no device cpu:1");
    assert_refused(ampkit("train --model recipe --width 2147483647 --batch-size 2147483647"), 1,
                   "2147483647");
    assert_refused(ampkit("info >/dev/full"), 1, "cannot write the result");
}

TEST(both_spellings_of_a_flag_mean_the_same_and_the_last_counts)
{
    double loss = loss_at(ampkit_json("train " TINY_RECIPE " --seed 7"), 1);
    assert_near(loss_at(ampkit_json("train " TINY_RECIPE " --seed 1 --seed=7"), 1), loss, 0);
    assert_true(loss_at(ampkit_json("train " TINY_RECIPE " --seed=1"), 1) != loss);
}

static void assert_help(const char *arguments, const char *part)
{
    const outcome *help = ampkit("%s", arguments);
    assert_int_equal(help->status, 0);
    assert_string_equal(help->err, "");
    assert_holds(help->out, "Examples:");
    assert_holds(help->out, part);
    for (const char *line = help->out; *line; line += strcspn(line, "\n") + 1)
        assert_in_range(strcspn(line, "\n"), 0, 80);
}

TEST(every_command_has_help_that_fits_a_terminal)
{
    assert_help("--help", "  compare ");
    assert_help("help", "Usage: ampkit COMMAND");
    assert_help("info -h", "Usage: ampkit info");
    assert_help("eval -h", "--context");
    assert_help("generate -h", "--temperature");
    assert_help("tokenize -h", "--data-format");
    assert_help("export -h", "--export-adapter");
    assert_help("help compare", "Usage: ampkit compare");
    assert_help("train --model recipe --help", "--width 4096");
    assert_null(strstr(ampkit("info --help")->out, "--model"));
}

TEST(the_version_is_the_library_s)
{
    const outcome *result = ampkit("--version");
    assert_int_equal(result->status, 0);
    assert_holds(result->out, amp_version());
    assert_string_equal(text_at(ampkit_json("info"), "version"), amp_version());
}

TEST(info_shows_what_the_library_will_use)
{
    setenv("AMPKIT_ISA", "scalar", 1);
    setenv("OMP_NUM_THREADS", "3", 1);
    const json_t *info = ampkit_json("info");
    assert_string_equal(text_at(info, "isa"), "scalar");
    assert_near(number_at(info, "threads"), 3, 0);

    const json_t *devices = json_object_get(info, "devices");
    int32_t count = 0;
    for (; amp_device_type_name(count); count++)
        assert_string_equal(text_at(json_array_get(devices, count), "name"),
                            amp_device_type_name(count));
    assert_int_equal(json_array_size(devices), count);
    assert_near(number_at(json_array_get(devices, 0), "count"), 1, 0);
    assert_string_equal(text_at(json_array_get(devices, 0), "precision"), "bf16");
    assert_string_equal(text_at(json_array_get(devices, 1), "precision"), "fp16");

    const outcome *text = ampkit("info");
    assert_holds(text->out, "isa      scalar\nthreads  3\n");
    assert_holds(text->out, "\ncuda ");
    unsetenv("AMPKIT_ISA");
    unsetenv("OMP_NUM_THREADS");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_usage_error_gets_one_line_and_status_2),
        cmocka_unit_test(a_failed_run_gets_one_line_and_status_1),
        cmocka_unit_test(both_spellings_of_a_flag_mean_the_same_and_the_last_counts),
        cmocka_unit_test(every_command_has_help_that_fits_a_terminal),
        cmocka_unit_test(the_version_is_the_library_s),
        cmocka_unit_test(info_shows_what_the_library_will_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
