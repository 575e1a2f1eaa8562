/* --report, --weights and the audit command. */
#include "cli/program.h"
#include "support/folder.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RECIPE "--model recipe --width 16 --batch-size 8 --threads 1"
#define GPT "--model gpt --layers 1 --width 16 --heads 2 --context 8 --batch-size 2 --threads 1"

/* Lasts until the next call. */
static const char *contents_of(const char *path)
{
    static char contents[1 << 20];
    FILE *file = fopen(path, "rbe");
    assert_non_null(file);
    contents[fread(contents, 1, sizeof contents - 1, file)] = '\0';
    fclose(file);
    return contents;
}

TEST(a_stop_for_overflow_replays_the_batch_and_names_the_cause)
{
    const outcome *result = ampkit("train " RECIPE " --precision fp16 --lr 1e30 --steps 99");
    assert_int_equal(result->status, 1);
    assert_holds(result->err, "In step 32, linear in module \"0\" overflowed float16");
    assert_holds(result->err, "No loss scale cures");
    /* Though this monitor has seen earlier steps overflow. */
    result = ampkit("train " RECIPE " --precision fp16 --lr 1e30 --steps 99 --report page.html");
    assert_holds(result->err, "In step 32, linear in module");
}

TEST(the_report_catches_a_divergence_between_watched_steps)
{
    assert_int_equal(ampkit("train " RECIPE " --lr 1e30 --steps 9 --report run.json")->status, 0);
    json_t *runs = json_load_file("run.json", 0, NULL);
    const json_t *findings = json_object_get(json_array_get(runs, 0), "findings");
    assert_int_equal(json_array_size(findings), 1);
    assert_string_equal(text_at(json_array_get(findings, 0), "kind"), "forward_overflow");
    assert_near(number_at(json_array_get(findings, 0), "step"), 2, 0);
    json_decref(runs);
}

TEST(a_healthy_run_has_no_findings_and_the_same_bytes)
{
    static const char *const precisions[] = {"fp32", "bf16", "fp16", "fp8"};
    for (int i = 0; i < LENGTH(precisions); i++) {
        const char *call =
            "train " GPT " --steps 12 --overwrite --checkpoint-activations --precision";
        assert_int_equal(ampkit("%s %s --save plain", call, precisions[i])->status, 0);
        const outcome *result = ampkit("%s %s --save watched --report page.html --monitor-every 1",
                                       call, precisions[i]);
        assert_holds(result->err, "No findings in 12 watched steps.");
        assert_true(same_bytes("plain", "watched"));
    }
}

TEST(a_comparison_shows_every_run_even_one_that_failed)
{
    assert_int_equal(symlink("/usr/share/common-licenses/GPL-3", "<b>\"\xc3\xa9\xff"), 0);
    const outcome *result =
        ampkit("compare " GPT " --data ./\\<* --lr 1e9 --steps 40 --report p.html");
    assert_int_equal(result->status, 1);
    const char *page = contents_of("p.html");
    assert_holds(page, "<h1>gpt on &lt;b&gt;&quot;\u00e9\ufffd</h1>");
    assert_holds(page, "r2\">fp16<");
    assert_holds(page, "r3\">fp8<");
    assert_holds(page, "overflowed float16");
    assert_int_equal(count_of(page, "<h2>Loss</h2>"), 1);
    assert_int_equal(count_of(page, "http") - count_of(page, "http-equiv"), 0);
}

TEST(a_bad_report_path_is_refused_before_training)
{
    assert_refused(ampkit("train " RECIPE " --report missing/page.html"), 1, "missing/page.html");
    assert_refused(ampkit("compare " RECIPE " --report missing/page.html"), 1, "missing/page.html");
    assert_refused(ampkit("train " RECIPE " --report ."), 1, ".");
    assert_refused(ampkit("train " RECIPE " --report run --save run"), 2, "would overwrite");
    assert_refused(ampkit("train " RECIPE " --report ./run --save run"), 2, "would overwrite");
    assert_int_equal(ampkit("train " RECIPE " --save run")->status, 0);
    assert_refused(ampkit("train --resume run --report ./run"), 2, "would overwrite");
    assert_refused(ampkit("train " RECIPE " --monitor-every 5"), 2, "needs --report");
}

TEST(bf16_weights_lose_updates_unless_they_round_stochastically)
{
    const char *call = "train " GPT " --steps 10 --overwrite --report page.html --weights";
    assert_holds(ampkit("%s bf16-nearest", call)->err, "to \"h.0.ln_1.weight\" rounded away");
    assert_holds(ampkit("%s bf16 --save whole", call)->err, "No findings");
    assert_int_equal(ampkit("%s bf16 --save part --stop-after 4", call)->status, 0);
    assert_int_equal(ampkit("train --resume part --save part --threads 1")->status, 0);
    assert_true(same_bytes("whole", "part"));
    assert_refused(ampkit("%s bf16 --precision fp32", call), 2, "needs --precision bf16");
    assert_refused(ampkit("%s int4", call), 2, "bf16-stochastic");
}

TEST(the_audit_names_overrides_once_the_tolerance_needs_them)
{
    assert_holds(ampkit("audit " GPT)->out, "No override is needed");
    const json_t *found = ampkit_json("audit " GPT " --precision fp8 --tolerance 0.004");
    assert_true(number_at(found, "gradient_error") > 0.004);
    assert_true(number_at(found, "overridden_gradient_error") <= 0.004);
    assert_true(json_array_size(json_object_get(found, "overrides")) > 0);
    assert_refused(ampkit("audit --tolerance 0"), 2, "--tolerance");
    assert_refused(ampkit("audit --precision fp32"), 2, "fp32");
    assert_refused(ampkit("audit --steps 3"), 2, "no use for --steps");
    assert_refused(ampkit("train --tolerance 1"), 2, "no use for --tolerance");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, leave_new_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_stop_for_overflow_replays_the_batch_and_names_the_cause),
        IN_FOLDER(the_report_catches_a_divergence_between_watched_steps),
        IN_FOLDER(a_healthy_run_has_no_findings_and_the_same_bytes),
        IN_FOLDER(a_comparison_shows_every_run_even_one_that_failed),
        IN_FOLDER(a_bad_report_path_is_refused_before_training),
        IN_FOLDER(bf16_weights_lose_updates_unless_they_round_stochastically),
        IN_FOLDER(the_audit_names_overrides_once_the_tolerance_needs_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
