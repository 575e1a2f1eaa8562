/* --checkpoint-activations. */
#include "idx_files.h"
#include "program.h"

static void check_same_run_in_less_memory(const char *flags)
{
    const json_t *plain = ampkit_json("train --steps 3 %s", flags);
    double loss = loss_at(plain, 2), held = number_at(plain, "saved_tensor_mb");
    const json_t *lean = ampkit_json("train --steps 3 --checkpoint-activations %s", flags);
    assert_near(loss_at(lean, 2), loss, 0);
    assert_true(number_at(lean, "saved_tensor_mb") < 0.7 * held);
}

TEST(every_model_takes_the_same_steps_and_holds_less)
{
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, 12, 12));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, 12, 12));
    check_same_run_in_less_memory("--model recipe --layers 9 --width 16 --precision fp32");
    check_same_run_in_less_memory("--model mlp --data . --layers 9 --width 64 --batch-size 50");
    check_same_run_in_less_memory("--model cnn --data . --batch-size 50 --precision fp16");
    check_same_run_in_less_memory("--model gpt --data-format bytes --data " TRAIN_IMAGES
                                  " --layers 4 --width 32 --heads 2 --context 16");
}

TEST(a_run_resumes_with_it_or_without)
{
    double expected = loss_at(ampkit_json("train " SMALL_MLP " --steps 4"), 3);
    ampkit_json("train " SMALL_MLP " --steps 4 --stop-after 2 --save run");
    assert_near(loss_at(ampkit_json("train --resume run --checkpoint-activations"), 1), expected,
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(every_model_takes_the_same_steps_and_holds_less),
        TEST_WITH_DATA(a_run_resumes_with_it_or_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
