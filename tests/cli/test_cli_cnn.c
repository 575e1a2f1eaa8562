/* The convolutional model, on small data sets of several shapes. */
#include "idx_files.h"
#include "program.h"

#define RUN "train --model cnn --data . --batch-size 16"

static void write_images(int rows, int columns)
{
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, rows, columns));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, rows, columns));
}

static double parameters_for(int channels, int pooled_pixels)
{
    return (9 * channels + 1) * 32 + (9 * 32 + 1) * 64 + (64 * pooled_pixels + 1) * 128 +
           (128 + 1) * CLASSES;
}

TEST(it_learns_in_each_precision)
{
    static const char *const precisions[] = {"fp32", "bf16", "fp16"};
    write_images(5, 9);
    for (int i = 0; i < LENGTH(precisions); i++) {
        const json_t *report = ampkit_json(RUN " --epochs 4 --precision %s", precisions[i]);
        assert_near(number_at(report, "accuracy"), 1, 0);
        assert_near(number_at(report, "parameters"), parameters_for(1, 1 * 2), 0);
    }
}

static void write_colour_images(const char *path, int count)
{
    file_bytes *file = idx_header(UBYTE, AMP_DIMS(count, 8, 4, 3));
    for (int i = 0; i < count * 8 * 4 * 3; i++)
        idx_append(file, i % 251, 1);
    write_plain(path, file);
}

TEST(a_fourth_dimension_is_channels)
{
    write_colour_images(TRAIN_IMAGES, TRAIN_COUNT);
    write_colour_images(TEST_IMAGES, TEST_COUNT);
    assert_near(number_at(ampkit_json(RUN " --steps 1"), "parameters"), parameters_for(3, 2), 0);
}

TEST(small_images_and_flags_of_other_models_are_refused)
{
    assert_refused(ampkit(RUN), 1, TRAIN_IMAGES ": its images are 3x5");
    assert_refused(ampkit(RUN " --width 8"), 2, "--width");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(it_learns_in_each_precision),
        TEST_WITH_DATA(a_fourth_dimension_is_channels),
        TEST_WITH_DATA(small_images_and_flags_of_other_models_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
