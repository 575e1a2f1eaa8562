/* Data sets of texts, bytes, token files, images and noise. */
#include "data_files.h"

#include <stdlib.h>
#include <unistd.h>
#include <utime.h>

#define NONE amp_tokenizer_none()

enum { GPT2_MAGIC = 20240520, LLAMA_MAGIC = 20240801, HEADER_WORDS = 256 };

/* Token i is i modulo 50,000. */
static void write_tokens(const char *path, int64_t magic, int64_t count)
{
    int width = magic == GPT2_MAGIC ? 2 : 4;
    size_t size = sizeof(int32_t[HEADER_WORDS]) + (size_t)(count * width);
    int32_t *words = calloc(size, 1);
    assert_non_null(words);
    memcpy(words, (int32_t[]){(int32_t)magic, width == 2 ? 1 : 7, (int32_t)count}, 12);
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)(words + HEADER_WORDS) + i * width, &(int64_t){i % 50000}, (size_t)width);
    write_bytes(path, words, size);
    free(words);
}

/* Saved runs resume on these numbers, so they must never change. */
TEST(windows_and_fingerprints_are_those_of_saved_runs)
{
    write_tokens("tokens", GPT2_MAGIC, 1000);
    amp_dataset *data = OPEN("tokens", NONE, .context = 8, .holdout = 0.1);
    assert_int_equal(info_of(data).fingerprint, 0x5281a1ea90ac8a1a);
    assert_int_equal(info_of(data).outputs, 50257);
    assert_int_equal(amp_dataset_batch_count(data, AMP_SPLIT_TRAIN, 4), 29);
    amp_batch_options options = batches_of(AMP_SPLIT_TRAIN, 4, 7);
    const int64_t starts[] = {788, 209, 812, 153};
    amp_list *batch = amp_dataset_batch(data, 100, &options);
    for (int i = 0; i < 4 * 8; i++) {
        assert_int_equal(integers(batch, "inputs")[i], starts[i / 8] + i % 8);
        assert_int_equal(integers(batch, "targets")[i], starts[i / 8] + i % 8 + 1);
    }

    options = batches_of(AMP_SPLIT_VALIDATION, 5, 7);
    assert_int_equal(amp_dataset_batch_count(data, AMP_SPLIT_VALIDATION, 5), 3);
    assert_int_equal(amp_dataset_batch_rows(data, 2, &options), 2);
    assert_int_equal(integers(amp_dataset_batch(data, 2, &options), "inputs")[0], 900 + 10 * 8);
    assert_fails_null(amp_dataset_batch(data, 3, &options), AMP_ERR_INDEX, "has 3 batches");
}

TEST(a_part_of_a_batch_is_those_rows_of_the_whole)
{
    write_tokens("tokens", LLAMA_MAGIC, 1000);
    amp_dataset *data = OPEN("tokens", NONE, .context = 8);
    amp_batch_options options = batches_of(AMP_SPLIT_TRAIN, 5, 1);
    const int64_t *whole = integers(amp_dataset_batch(data, 3, &options), "inputs");
    options.first_row = 2;
    for (options.rows = 0; options.rows <= 3; options.rows++) {
        amp_list *part = amp_dataset_batch(data, 3, &options);
        assert_int_equal(count_of(part, "inputs"), options.rows * 8);
        assert_int_equal(amp_dataset_batch_targets(data, 3, &options), options.rows * 8);
        assert_memory_equal(integers(part, "inputs"), whole + 16, (size_t)options.rows * 64);
    }
    assert_fails_null(amp_dataset_batch(data, 3, &options), AMP_ERR_INDEX, "has 5 rows");
}

TEST(with_all_held_out_each_token_but_the_first_is_scored_once)
{
    for (int count = 2; count < 30; count++) {
        write_tokens("tokens", GPT2_MAGIC, count);
        amp_dataset *data = OPEN("tokens", NONE, .context = 8, .holdout = 1);
        assert_int_equal(amp_dataset_batch_count(data, AMP_SPLIT_TRAIN, 1), 0);
        amp_batch_options options = batches_of(AMP_SPLIT_VALIDATION, 3, 0);
        int64_t next = 1, counted = 0;
        for (int i = 0; i < amp_dataset_batch_count(data, AMP_SPLIT_VALIDATION, 3); i++) {
            amp_list *batch = amp_dataset_batch(data, i, &options);
            for (int k = 0; k < count_of(batch, "targets"); k++)
                assert_int_equal(integers(batch, "targets")[k], next < count ? next++ : IGNORED);
            counted += amp_dataset_batch_targets(data, i, &options);
        }
        assert_int_equal(next, count);
        assert_int_equal(counted, count - 1);
    }
}

TEST(a_large_file_is_read_on_demand_and_must_not_change)
{
    enum { COUNT = 2200000 };
    write_tokens("tokens", LLAMA_MAGIC, COUNT);
    write_tokens("tokens.gz", LLAMA_MAGIC, COUNT);
    amp_dataset *plain = OPEN("tokens", NONE, .context = 50000, .holdout = 1);
    amp_dataset *spilled = OPEN("tokens.gz", NONE, .context = 50000, .holdout = 1);
    assert_int_equal(info_of(plain).fingerprint, info_of(spilled).fingerprint);
    amp_batch_options options = batches_of(AMP_SPLIT_VALIDATION, 4, 0);
    for (int i = 0; i < 2; i++) {
        /* This batch has the end of the temporary file and the start of what is in memory. */
        const int64_t *inputs =
            integers(amp_dataset_batch(i ? plain : spilled, 10, &options), "inputs");
        for (int k = 0; k < 4 * 50000 - 1; k++)
            assert_int_equal(inputs[k], k % 50000);
    }
    assert_int_equal(utime("tokens", &(struct utimbuf){1, 1}), 0);
    assert_fails_null(amp_dataset_batch(plain, 10, &options), AMP_ERR_FORMAT,
                      "tokens: was changed");
    assert_int_equal(truncate("tokens", 2000), 0);
    assert_fails_null(amp_dataset_batch(plain, 10, &options), AMP_ERR_FORMAT,
                      "tokens: was truncated");
    assert_int_equal(setenv("TMPDIR", "nowhere", 1), 0);
    assert_fails_null(OPEN("tokens.gz", NONE, .context = 8), AMP_ERR_IO, "nowhere: cannot hold");
    assert_int_equal(unsetenv("TMPDIR"), 0);
}

TEST(tokens_must_be_of_the_models_vocabulary)
{
    write_tokens("gpt2", GPT2_MAGIC, 200);
    write_tokens("llama", LLAMA_MAGIC, 200);
    const int64_t allowed[] = {200, 50257, 50304, 65536};
    for (int i = 0; i < LENGTH(allowed); i++)
        assert_int_equal(
            info_of(OPEN("gpt2", NONE, .context = 8, .vocabulary = allowed[i])).outputs,
            allowed[i]);
    assert_fails_null(OPEN("gpt2", NONE, .context = 8, .vocabulary = 199), AMP_ERR_FORMAT,
                      "gpt2: has token 199 at position 199, out of range");
    assert_fails_null(OPEN("gpt2", NONE, .context = 8, .vocabulary = 128256), AMP_ERR_FORMAT,
                      "GPT-2's vocabulary of 50257, and the model has another, of 128256");
    assert_fails_null(OPEN("llama", NONE, .context = 8, .vocabulary = 50304), AMP_ERR_FORMAT,
                      "Llama 3's vocabulary");
    assert_fails_null(OPEN("gpt2", small_tokenizer(), .context = 8), AMP_ERR_FORMAT,
                      "another, of 267");
    write_text("text", "some text of some length");
    assert_fails_null(OPEN("text", small_tokenizer(), .context = 8, .vocabulary = 260),
                      AMP_ERR_ARGUMENT, "the tokenizer has 267 tokens, and the model only 260");
    assert_fails_null(OPEN("text", NONE, .context = 8, .vocabulary = 260), AMP_ERR_FORMAT,
                      "does not read bytes");
}

/* Its merges cross spaces, and a piece that is tokenized alone gets a space before it. */
TEST(a_long_text_has_the_ids_of_the_whole_on_any_threads)
{
    enum { BYTES = 600000, LONG_WORD = 280000 };
    static const char *const words[] = {"a", "b", "ab", " ", " ", "\n", "é", "😀", "</s>", "bbb"};
    static char text[BYTES + 8], saved[2 * BYTES];
    uint64_t seed = 1;
    char *end = text, *saved_end = stpcpy(saved, "\ufeff");
    while (end < text + BYTES) {
        bool is_in_long_word = end > text + 200000 && end < text + 200000 + LONG_WORD;
        const char *word = words[next_random(&seed) % (is_in_long_word ? 3 : LENGTH(words))];
        end = stpcpy(end, word);
        saved_end = stpcpy(saved_end, word[0] == '\n' ? "\r\n" : word);
    }
    write_text("text.gz", saved);
    amp_tokenizer *tokenizer = small_tokenizer();
    amp_list *whole = amp_tokenizer_encode(tokenizer, text, end - text, NULL);
    for (int threads = 1; threads <= 3; threads += 2) {
        amp_set_num_threads(threads);
        amp_list *read = amp_dataset_example(OPEN("text.gz", tokenizer, .context = 8), 0);
        assert_int_equal(count_of(read, "tokens"), count_of(whole, "tokens"));
        assert_memory_equal(integers(read, "tokens"), integers(whole, "tokens"),
                            (size_t)count_of(whole, "tokens") * sizeof(int64_t));
    }
    amp_set_num_threads(0);
    amp_list *bytes = amp_dataset_example(OPEN("text.gz", NONE, .context = 8), 0);
    assert_int_equal(count_of(bytes, "tokens"), end - text);
    const int64_t *ids = integers(bytes, "tokens");
    for (int i = 0; i < end - text; i++)
        assert_int_equal(ids[i], (uint8_t)text[i]);
}

TEST(a_bad_byte_far_into_a_text_is_named_by_its_line)
{
    static char text[300000 + 2];
    for (int i = 0; i < 100000; i++)
        memcpy(text + (size_t)3 * i, i % 2 ? "a\r\n" : "ab\r", 4);
    text[300000] = '\xe9';
    write_text("text", text);
    assert_fails_null(
        OPEN("text", small_tokenizer(), .context = 8), AMP_ERR_FORMAT,
        "text: is not UTF-8 text: line 100001 has a stray byte 0xe9, at offset 300000");
}

TEST(a_folder_is_its_visible_files_in_order_with_an_end_token_between)
{
    assert_int_equal(mkdir("d", 0700) | mkdir("d/b", 0700) | mkdir("d/.git", 0700), 0);
    assert_fails_null(OPEN("d", NONE, .context = 1), AMP_ERR_FORMAT, "d: holds no files");
    write_text("d/c.md", "3");
    write_text("d/b/x.txt.gz", "2</s>");
    write_text("d/a.txt", "1");
    write_text("d/empty", "");
    write_text("d/.DS_Store", "\xff");
    write_text("d/.git/HEAD", "4");
    amp_dataset *data = OPEN("d/", small_tokenizer(), .context = 64);
    assert_int_equal(info_of(data).examples, 3);
    assert_int_equal(count_of(amp_dataset_example(data, 0), "tokens"), 4);
    const int64_t expected[] = {BOS, 258, '1', EOS, BOS, 258, '2', EOS, BOS, 258, '3'};
    /* It is shorter than the context, and trains all the same. */
    amp_list *batch = amp_dataset_batch(data, 5, NULL);
    assert_int_equal(count_of(batch, "inputs"), LENGTH(expected) - 1);
    assert_memory_equal(integers(batch, "targets"), expected + 1, sizeof expected - 8);

    write_text("d/b/photo", "\x89PNG\r\n");
    assert_fails_null(OPEN("d", NONE, .context = 1), AMP_ERR_FORMAT,
                      "d/b/photo: is not UTF-8 text: it seems to be a PNG");
    write_text("d/b/photo", "{\"text\": \"a\"}");
    assert_fails_null(OPEN("d", NONE, .context = 1), AMP_ERR_FORMAT,
                      "d/b/photo: is JSON, and d/a.txt is not");
    assert_int_equal(info_of(OPEN("d", NONE, .context = 1, .format = "text")).examples, 4);
    write_tokens("d/b/photo", GPT2_MAGIC, 9);
    assert_fails_null(OPEN("d", NONE, .context = 1), AMP_ERR_FORMAT, "d/b/photo: is a token file");
    assert_int_equal(unlink("d/b/photo") | symlink("..", "d/b/up"), 0);
    assert_fails_null(OPEN("d", NONE, .context = 1), AMP_ERR_IO, "d/b/up/b/up");
}

TEST(images_are_found_shuffled_each_pass_and_shaped)
{
    uint8_t images[16 + 7 * 6] = {0, 0, 8, 3, 0, 0, 0, 7, 0, 0, 0, 2, 0, 0, 0, 3};
    const uint8_t labels[] = {0, 0, 8, 1, 0, 0, 0, 7, 0, 1, 2, 3, 4, 5, 6};
    write_bytes("train-images-idx3-ubyte", images, sizeof images);
    assert_fails_null(amp_dataset_open(".", NONE, NULL), AMP_ERR_IO, "labels-idx1-ubyte: missing");
    write_bytes("train-labels-idx1-ubyte.gz", labels, sizeof labels);
    write_bytes("t10k-images-idx3-ubyte.gz", images, sizeof images);
    write_bytes("t10k-labels-idx1-ubyte", labels, sizeof labels);
    amp_dataset *data = OPEN(".", NONE, .keep_image_shape = true);
    assert_int_equal(info_of(data).outputs, 7);
    amp_batch_options options = batches_of(AMP_SPLIT_TRAIN, 4, 3);
    for (int index = 3; index >= 0; index--) {
        uint64_t seed = 3 + 0x9e3779b97f4a7c15 * (uint64_t)(index / 2 + 1);
        const int64_t *order = amp_tensor_data(amp_randperm(7, amp_generator_new(seed)));
        amp_list *batch = amp_dataset_batch(data, index, &options);
        int64_t rows = index % 2 ? 3 : 4, shape[] = {rows, 1, 2, 3};
        assert_memory_equal(amp_tensor_shape(amp_list_find(batch, "inputs")), shape, sizeof shape);
        assert_memory_equal(integers(batch, "targets"), order + 4 * (4 - rows), (size_t)rows * 8);
    }
    options.rows = 0;
    assert_int_equal(count_of(amp_dataset_batch(data, 0, &options), "inputs"), 0);
    assert_fails_null(amp_dataset_example(data, 0), AMP_ERR_UNSUPPORTED, "holds no tokens");
}

TEST(noise_is_one_batch_from_the_default_generator)
{
    amp_manual_seed(5);
    amp_randn(AMP_DIMS(4, 3), AMP_FLOAT32, "cpu");
    const float *targets = amp_tensor_data(amp_randn(AMP_DIMS(4, 3), AMP_FLOAT32, "cpu"));
    amp_manual_seed(5);
    amp_batch_options options = batches_of(AMP_SPLIT_TRAIN, 4, 0);
    options.first_row = 1;
    amp_list *batch = amp_dataset_batch(amp_dataset_random(4, 3), 9, &options);
    assert_memory_equal(integers(batch, "targets"), targets + 3, sizeof(float[9]));
}

TEST(wrong_calls_are_refused_with_no_scope_open)
{
    write_text("text", "some text");
    assert_fails_null(OPEN("text", NONE, .format = "csv"), AMP_ERR_ARGUMENT, "no data format");
    assert_fails_null(OPEN("text", NONE, .context = -1), AMP_ERR_ARGUMENT, "`context`");
    assert_fails_null(OPEN("text", NONE, .context = 1, .holdout = 2), AMP_ERR_ARGUMENT, "0 to 1");
    assert_fails_null(OPEN("text", NONE, .context = 9), AMP_ERR_FORMAT, "needs at least 10");
    assert_null(OPEN("absent", NONE, .context = 1));
    amp_dataset *data = OPEN("text", NONE, .context = 2);
    amp_list *batch = amp_dataset_batch(data, 0, NULL);
    assert_int_equal(count_of(batch, "inputs"), 2);
    assert_int_equal(amp_dataset_batch_count(data, AMP_SPLIT_TRAIN, 0), -1);
    assert_error(AMP_ERR_ARGUMENT, "the batch size");
    assert_fails_null(amp_dataset_example(data, 1), AMP_ERR_INDEX, "has 1 examples");
    amp_release(batch);
    amp_release(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DATA_TEST(windows_and_fingerprints_are_those_of_saved_runs),
        DATA_TEST(a_part_of_a_batch_is_those_rows_of_the_whole),
        DATA_TEST(with_all_held_out_each_token_but_the_first_is_scored_once),
        DATA_TEST(a_large_file_is_read_on_demand_and_must_not_change),
        DATA_TEST(tokens_must_be_of_the_models_vocabulary),
        DATA_TEST(a_long_text_has_the_ids_of_the_whole_on_any_threads),
        DATA_TEST(a_bad_byte_far_into_a_text_is_named_by_its_line),
        DATA_TEST(a_folder_is_its_visible_files_in_order_with_an_end_token_between),
        DATA_TEST(images_are_found_shuffled_each_pass_and_shaped),
        DATA_TEST(noise_is_one_batch_from_the_default_generator),
        cmocka_unit_test_setup_teardown(wrong_calls_are_refused_with_no_scope_open,
                                        enter_new_folder, leave_new_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
