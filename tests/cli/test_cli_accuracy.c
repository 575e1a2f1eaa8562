/* Mixed precision costs no accuracy on real data. Needs Debian's dataset-fashion-mnist. */
#include "program.h"

static void reaches_87_percent(void **precision)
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(reaches_87_percent, "fp32"),
        cmocka_unit_test_prestate(reaches_87_percent, "bf16"),
        cmocka_unit_test_prestate(reaches_87_percent, "fp16"),
        cmocka_unit_test_prestate(the_cnn_reaches_88_percent, "bf16"),
        cmocka_unit_test_prestate(the_cnn_reaches_88_percent, "fp16"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
