/* Mixed precision costs no accuracy on real data. Needs Debian's dataset-fashion-mnist. */
#include "program.h"

#include <string.h>

static void the_mlp_reaches_87_percent(void **precision)
{
    const json_t *report =
        ampkit_json("train --model mlp --epochs 3 --precision %s", (const char *)*precision);
    print_message("%s: accuracy %.4f\n", text_at(report, "precision"),
                  number_at(report, "accuracy"));
    assert_near(number_at(report, "steps"), 3 * 235, 0);
    assert_true(number_at(report, "accuracy") >= 0.87);
}

static void the_cnn_reaches_88_percent(void **precision)
{
    const json_t *report =
        ampkit_json("train --model cnn --epochs 3 --precision %s", (const char *)*precision);
    print_message("%s: accuracy %.4f\n", text_at(report, "precision"),
                  number_at(report, "accuracy"));
    assert_true(number_at(report, "accuracy") >= 0.88);
}

int main(int count, char **words)
{
    const struct CMUnitTest of_the_mlp[] = {
        cmocka_unit_test_prestate(the_mlp_reaches_87_percent, "fp32"),
        cmocka_unit_test_prestate(the_mlp_reaches_87_percent, "bf16"),
        cmocka_unit_test_prestate(the_mlp_reaches_87_percent, "fp16"),
    };
    const struct CMUnitTest of_the_cnn[] = {
        cmocka_unit_test_prestate(the_cnn_reaches_88_percent, "bf16"),
        cmocka_unit_test_prestate(the_cnn_reaches_88_percent, "fp16"),
    };
    if (count == 2 && strcmp(words[1], "mlp") == 0)
        return cmocka_run_group_tests(of_the_mlp, NULL, NULL);
    if (count == 2 && strcmp(words[1], "cnn") == 0)
        return cmocka_run_group_tests(of_the_cnn, NULL, NULL);
    print_error("usage: test_cli_accuracy mlp|cnn\n");
    return 2;
}
