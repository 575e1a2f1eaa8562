/* IDX files: every form that is read, and every fault that is refused. */
#include "idx_files.h"
#include "program.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUN "train " SMALL_MLP " --precision fp32 --epochs 1"

typedef void writer(const char *path, const file_bytes *file);

static writer *const writers[] = {write_plain, write_gzip};

static double final_loss(void)
{
    return number_at(ampkit_json(RUN), "final_loss");
}

static void assert_fault(const char *file, const char *fault)
{
    const outcome *result = ampkit(RUN);
    char start[64];
    snprintf(start, sizeof start, "ampkit: ./%s: ", file);
    assert_refused(result, 1, fault);
    assert_holds(result->err, start);
}

/* Plain and gzipped alike. */
static void assert_content_refused(const char *file, const file_bytes *content, const char *fault)
{
    for (int i = 0; i < LENGTH(writers); i++) {
        writers[i](file, content);
        assert_fault(file, fault);
    }
}

TEST(names_layouts_and_compression_do_not_change_the_run)
{
    static const char *const paths[] = {
        TRAIN_IMAGES,
        TRAIN_IMAGES ".gz",
        "train-images.idx3-ubyte",
        "train-images.idx3-ubyte.gz",
        "raw/" TRAIN_IMAGES,
        "raw/" TRAIN_IMAGES ".gz",
    };
    double expected = final_loss();
    assert_int_equal(unlink(TRAIN_IMAGES) | mkdir("raw", 0700), 0);
    for (int i = 0; i < LENGTH(paths) * LENGTH(writers); i++) {
        writers[i % 2](paths[i / 2], idx_images(TRAIN_COUNT, ROWS, COLUMNS));
        assert_near(final_loss(), expected, 0);
        assert_int_equal(unlink(paths[i / 2]), 0);
    }
    assert_int_equal(mkdir(TRAIN_IMAGES, 0700), 0);
    write_plain(TRAIN_IMAGES "/train-images.idx3-ubyte", idx_images(TRAIN_COUNT, ROWS, COLUMNS));
    assert_near(final_loss(), expected, 0);
}

TEST(large_images_arrive_whole)
{
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, 50, 51));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, 50, 51));
    const json_t *report = ampkit_json(RUN " --layers 1 --epochs 5 --lr 0.01");
    assert_near(number_at(report, "parameters"), (50 * 51 + 1) * CLASSES, 0);
    assert_true(number_at(report, "final_loss") < 0.01);
    double expected = final_loss();
    write_gzip(TRAIN_IMAGES, idx_images(TRAIN_COUNT, 50, 51));
    assert_near(final_loss(), expected, 0);
}

TEST(pixels_are_normalised_whatever_their_range)
{
    /* Turning the training set's mean and deviation into others changes nothing. */
    double losses[2];
    for (int i = 0; i < 2; i++) {
        file_bytes *images = idx_images(TRAIN_COUNT, ROWS, COLUMNS);
        for (size_t at = 16; at < images->length; at++)
            images->bytes[at] = (uint8_t)(images->bytes[at] / 4 * (1 + i) + 100 * i);
        write_plain(TRAIN_IMAGES, images);
        losses[i] = final_loss();
    }
    assert_near(losses[1], losses[0], 1e-6);

    file_bytes *blank = idx_images(TRAIN_COUNT, ROWS, COLUMNS);
    memset(blank->bytes + 16, 7, blank->length - 16);
    write_plain(TRAIN_IMAGES, blank);
    assert_true(final_loss() > 1);
}

static file_bytes *wide_labels(int type, int count, int64_t last)
{
    file_bytes *labels = idx_header(type, AMP_DIMS(count));
    for (int i = 0; i < count; i++)
        idx_append(labels, i < count - 1 ? i % CLASSES : last, type == SHORT ? 2 : 4);
    return labels;
}

TEST(the_largest_label_sets_the_number_of_classes)
{
    write_plain(TRAIN_IMAGES, idx_images(400, ROWS, COLUMNS));
    for (int type = SHORT; type <= INT; type++) {
        write_plain(TRAIN_LABELS, wide_labels(type, 400, 299));
        assert_near(number_at(ampkit_json(RUN " --layers 1"), "parameters"),
                    (ROWS * COLUMNS + 1) * 300, 0);
    }
}

TEST(what_is_missing_is_named)
{
    assert_refused(ampkit("train --data nowhere"), 1, "nowhere: cannot be opened: No such file");
    assert_refused(ampkit("train --data 'two\nlines'"), 1, "two?lines: cannot be opened");
    assert_refused(ampkit("train --data " TRAIN_IMAGES), 1, TRAIN_IMAGES ": not a folder");
    static const char *const files[] = {TEST_LABELS, TEST_IMAGES, TRAIN_LABELS, TRAIN_IMAGES};
    for (int i = 0; i < LENGTH(files); i++) {
        assert_int_equal(unlink(files[i]), 0);
        assert_fault(files[i], "missing");
    }
    /* Opening this one would wait for ever. */
    assert_int_equal(mkfifo(TRAIN_IMAGES, 0600), 0);
    assert_fault(TRAIN_IMAGES, "missing");
}

TEST(a_file_of_the_wrong_length_is_refused)
{
    file_bytes *images = idx_images(TRAIN_COUNT, ROWS, COLUMNS);
    assert_content_refused(TRAIN_IMAGES, idx_append(images, 0, 1), "too long");
    images->length -= 2;
    assert_content_refused(TRAIN_IMAGES, images, "promises 1500 bytes of data, and it has 1499");
    images->length = 16;
    assert_content_refused(TRAIN_IMAGES, images, "promises 1500 bytes of data, and it has 0");
    for (images->length = 15; images->length > 0; images->length--)
        assert_content_refused(TRAIN_IMAGES, images, "truncated: it ends inside its header");
    assert_content_refused(TRAIN_IMAGES, images, "empty");
}

TEST(a_gzip_stream_that_is_cut_or_damaged_is_refused)
{
    write_gzip(TEST_LABELS, idx_labels(TEST_COUNT));
    file_bytes *packed = read_back(TEST_LABELS);
    packed->bytes[packed->length - 5] ^= 1; /* in the checksum */
    write_plain(TEST_LABELS, packed);
    assert_fault(TEST_LABELS, "corrupt");
    packed->bytes[packed->length - 5] ^= 1;
    while (--packed->length > 0) {
        write_plain(TEST_LABELS, packed);
        assert_fault(TEST_LABELS, "truncated");
    }
}

TEST(no_memory_is_reserved_for_what_a_header_claims)
{
    /* More than a machine has, so an attempt would end in "out of memory". */
    write_gzip(TRAIN_IMAGES, idx_header(UBYTE, AMP_DIMS(TRAIN_COUNT, 1000000, 1000000)));
    assert_content_refused(TEST_IMAGES, idx_header(UBYTE, AMP_DIMS(TEST_COUNT, 1000000, 1000000)),
                           "truncated: its header promises 30000000000000 bytes");
}

TEST(a_bad_header_is_refused)
{
    const int64_t most = UINT32_MAX;
    file_bytes *page = idx_labels(TEST_COUNT);
    memcpy(page->bytes, "<!DOCTYPE html>", 15);
    assert_content_refused(TRAIN_IMAGES, page, "not an IDX file");
    memcpy(page->bytes, "version https://git-lfs", 23);
    assert_content_refused(TRAIN_IMAGES, page, "is a Git LFS pointer");
    assert_content_refused(TRAIN_IMAGES, idx_header(FLOAT, AMP_DIMS(1, 1, 1)), "type 0x0d");
    assert_content_refused(TRAIN_IMAGES, idx_header(UBYTE, NULL, 0), "0 dimensions");
    assert_content_refused(TRAIN_IMAGES, idx_header(UBYTE, AMP_DIMS(1, 1, 1, 1, 1)), "5 dimens");
    assert_content_refused(TRAIN_IMAGES, idx_header(UBYTE, AMP_DIMS(0, 28, 28)), "no data");
    assert_content_refused(TRAIN_IMAGES, idx_header(UBYTE, AMP_DIMS(most, most, most)), "overflow");
}

TEST(images_must_be_bytes_of_one_size)
{
    assert_content_refused(TEST_IMAGES, idx_images(TEST_COUNT, COLUMNS, ROWS),
                           "its images are 5x3, but those of ./" TRAIN_IMAGES " are 3x5");
    assert_content_refused(TEST_IMAGES, idx_labels(TEST_COUNT), "holds no images");
    assert_content_refused(TEST_IMAGES, idx_append(idx_header(INT, AMP_DIMS(1, 1, 1)), 0, 4),
                           "not unsigned bytes");
}

TEST(labels_must_fit_their_images_and_the_classes)
{
    assert_content_refused(TEST_LABELS, idx_labels(TEST_COUNT + 1),
                           "has 31 labels for the 30 images of ./" TEST_IMAGES);
    assert_content_refused(TEST_LABELS, idx_images(TEST_COUNT, ROWS, COLUMNS), "holds no labels");
    assert_content_refused(TEST_LABELS, wide_labels(INT, TEST_COUNT, CLASSES),
                           "example 29 has label 4, outside the training set's classes, 0 to 3");
    assert_content_refused(TRAIN_LABELS, wide_labels(SHORT, TRAIN_COUNT, -1), "has label -1");
    assert_content_refused(TRAIN_LABELS, wide_labels(INT, TRAIN_COUNT, INT32_MAX),
                           "has label 2147483647");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(names_layouts_and_compression_do_not_change_the_run),
        TEST_WITH_DATA(large_images_arrive_whole),
        TEST_WITH_DATA(pixels_are_normalised_whatever_their_range),
        TEST_WITH_DATA(the_largest_label_sets_the_number_of_classes),
        TEST_WITH_DATA(what_is_missing_is_named),
        TEST_WITH_DATA(a_file_of_the_wrong_length_is_refused),
        TEST_WITH_DATA(a_gzip_stream_that_is_cut_or_damaged_is_refused),
        TEST_WITH_DATA(no_memory_is_reserved_for_what_a_header_claims),
        TEST_WITH_DATA(a_bad_header_is_refused),
        TEST_WITH_DATA(images_must_be_bytes_of_one_size),
        TEST_WITH_DATA(labels_must_fit_their_images_and_the_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
