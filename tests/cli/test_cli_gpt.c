/* --model gpt, its texts and its token files. */
#include "idx_files.h"
#include "program.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define SMALL_GPT "--model gpt --layers 2 --width 16 --heads 2 --context 8 --batch-size 4"
#define RUN "train " SMALL_GPT " --data data"

enum { GPT2_MAGIC = 20240520, LLAMA_MAGIC = 20240801, HEADER_WORDS = 256 };

static file_bytes file;

static void append(int64_t value, int width)
{
    for (int i = 0; i < width; i++)
        file.bytes[file.length++] = (uint8_t)(value >> 8 * i);
}

static void append_text(const char *text, int times)
{
    for (int i = 0; i < times; i++)
        for (const char *byte = text; *byte; byte++)
            append(*byte, 1);
}

static void write_text(const char *text, int times)
{
    file.length = 0;
    append_text(text, times);
    write_plain("data", &file);
}

/* Its header tells of `claimed` tokens. There are 40, and the last is `last`. */
static void write_tokens(int64_t magic, int version, int64_t claimed, int64_t last)
{
    const int64_t header[HEADER_WORDS] = {magic, version, claimed};
    file.length = 0;
    for (int i = 0; i < HEADER_WORDS; i++)
        append(header[i], 4);
    for (int i = 0; i < 40; i++)
        append(i < 39 ? 300 + i % 5 : last, magic == GPT2_MAGIC ? 2 : 4);
    write_plain("data", &file);
}

/* What follows an "a" depends on the letter before it, which only attention can bring. */
TEST(learns_a_text_and_writes_more_of_it_in_each_precision)
{
    static const char *const precisions[] = {"fp32", "bf16", "fp16"};
    write_text("abacad\n", 60);
    for (int i = 0; i < LENGTH(precisions); i++) {
        const json_t *report = ampkit_json(
            RUN " --width 32 --steps 300 --lr 3e-3 --threads 1 --precision %s", precisions[i]);
        assert_near(loss_at(report, 0), log(256), 0.1);
        assert_true(number_at(report, "validation_loss") < 0.25);
        assert_holds(text_at(report, "sample"), "abacad\nabacad\nabacad\n");
        assert_near(number_at(report, "tokens_per_second") * number_at(report, "step_ms"),
                    4 * 8 * 1e3, 1e-3);
    }
}

TEST(has_the_parameters_of_gpt2)
{
    const int width = 16, block = 12 * width * width + 13 * width;
    write_text("ab", 20);
    assert_int_equal(number_at(ampkit_json(RUN " --steps 1"), "parameters"),
                     (256 + 8) * width + 2 * block + 2 * width);
}

TEST(the_end_of_the_text_is_held_out)
{
    write_text("ab", 90);
    append_text("xy", 10);
    write_plain("data", &file);
    const json_t *report = ampkit_json(RUN " --width 32 --steps 200 --lr 3e-3 --threads 1");
    assert_true(number_at(report, "final_loss") < 1);
    assert_true(number_at(report, "validation_loss") > 4);
}

TEST(a_resumed_run_sees_the_same_batches)
{
    write_text("the quick brown fox jumps over the lazy dog", 3);
    double expected = loss_at(ampkit_json(RUN " --steps 6"), 5);
    assert_true(loss_at(ampkit_json(RUN " --steps 6 --seed 1"), 5) != expected);
    ampkit_json(RUN " --steps 6 --stop-after 4 --save run");
    assert_near(loss_at(ampkit_json("train --resume run"), 1), expected, 0);
    assert_refused(ampkit("train --resume run --heads 4"), 1, "--heads 2");
}

TEST(the_sample_is_safe_for_a_terminal)
{
    write_text("\033[\r\n", 40);
    const outcome *result = ampkit(RUN " --width 32 --steps 200 --lr 3e-3 --threads 1");
    assert_holds(result->out, "validation loss");
    assert_holds(result->out, "?[\n?[\n");
    assert_null(strchr(result->out, '\033'));
}

TEST(token_files_bring_their_vocabulary_and_get_no_sample)
{
    write_tokens(GPT2_MAGIC, 1, 40, 50256);
    const json_t *report = ampkit_json(RUN " --steps 1");
    assert_near(loss_at(report, 0), log(50257), 0.2);
    assert_near(number_at(report, "validation_loss"), log(50257), 0.2);
    assert_true(json_is_null(json_object_get(report, "sample")));
    write_tokens(LLAMA_MAGIC, 7, 40, 128255);
    assert_near(loss_at(ampkit_json(RUN " --steps 1"), 0), log(128256), 0.2);
}

TEST(a_new_model_may_have_any_vocabulary_that_holds_the_tokens)
{
    write_tokens(GPT2_MAGIC, 1, 40, 50256);
    ampkit_json(RUN " --vocabulary 100000 --steps 2 --stop-after 1 --save run");
    assert_near(loss_at(ampkit_json("train --resume run"), 0), log(100000), 0.2);
    assert_near(number_at(ampkit_json("eval --init run --data data"), "loss"), log(100000), 0.2);
    write_tokens(LLAMA_MAGIC, 7, 40, 0);
    assert_near(loss_at(ampkit_json(RUN " --vocabulary 50304 --steps 1"), 0), log(50304), 0.2);
}

TEST(jsonl_is_read_as_examples_and_those_that_do_not_fit_are_counted)
{
    write_text("{\"text\":\"more than eight bytes\"}\n{\"text\":\"\"}\n", 2);
    append_text("{\"prompt\":\"more than eight bytes\",\"completion\":\"b\"}", 1);
    write_plain("data", &file);
    const outcome *result = ampkit(RUN " --steps 1 --save run");
    assert_holds(result->err, "1 of 5 examples are too long for --context 8");
    assert_holds(result->err, "2 of 5 examples are left out, since they have no answer");
    assert_holds(result->err, "2 of 5 examples are texts longer than --context 8");
    assert_near(number_at(ampkit_json(RUN " --steps 1"), "split_examples"), 2, 0);
    assert_near(number_at(ampkit_json("eval --init run --data data"), "split_examples"), 2, 0);
    write_text("{}", 1);
    assert_refused(ampkit(RUN " --data-format jsonl"), 1, "give --data-format text");
}

TEST(tokenize_shows_every_file_however_short)
{
    write_text("a", 9);
    ampkit_json(RUN " --steps 1 --save run");
    assert_int_equal(mkdir("texts", 0700), 0);
    write_text("b", 1);
    write_plain("texts/1", &file);
    write_text("c", 2);
    write_plain("texts/2", &file);
    assert_string_equal(ampkit("tokenize --init run --data texts")->out, "98\n99 99\n");
    assert_string_equal(ampkit("tokenize --init run --data texts/1")->out, "98\n");
    write_text("{\"text\":\"\"}", 1);
    assert_string_equal(ampkit("tokenize --init run --data data")->out, "10\n");
}

TEST(validation_data_among_the_training_data_is_refused)
{
    assert_int_equal(mkdir("texts", 0700), 0);
    write_text("ab", 9);
    write_plain("texts/1", &file);
    write_plain("texts/2", &file);
    assert_refused(ampkit(RUN " --data texts --val-data ./texts/2"), 1,
                   "./texts/2: is meant for validation, but would be trained on");
    ampkit_json(RUN " --data texts --val-data texts/../data --steps 1");
}

TEST(broken_token_files_are_refused)
{
    write_tokens(GPT2_MAGIC, 1, 40, 50257);
    assert_refused(ampkit(RUN), 1, "data: has token 50257 at position 39, out of range");
    write_tokens(LLAMA_MAGIC, 7, 40, UINT32_MAX);
    assert_refused(ampkit(RUN), 1, "data: has token 4294967295 at position 39");
    write_tokens(GPT2_MAGIC, 2, 40, 0);
    assert_refused(ampkit(RUN), 1, "data: is a token file of version 2");
    write_tokens(GPT2_MAGIC, 1, 39, 0);
    assert_refused(ampkit(RUN), 1, "data: is too long");
    write_tokens(GPT2_MAGIC, 1, -1, 0);
    assert_refused(ampkit(RUN), 1, "data: is truncated");
    file.length = 100;
    write_plain("data", &file);
    assert_refused(ampkit(RUN), 1, "ends inside the header");
    write_text("version https://git-lfs.github.com/spec/v1\n", 1);
    assert_refused(ampkit(RUN), 1, "data: is a Git LFS pointer");
}

TEST(a_text_reads_the_same_however_it_was_saved)
{
    const char *const lines[] = {"caf\u00e9 \U0001F600\n\n", "caf\u00e9 \U0001F600\r\n\r\n",
                                 "caf\u00e9 \U0001F600\r\r"};
    write_text(lines[0], 20);
    double expected = loss_at(ampkit_json(RUN " --steps 2"), 1);
    for (int i = 0; i < LENGTH(lines); i++) {
        write_text("\ufeff", i % 2);
        append_text(lines[i], 20);
        (i < 2 ? write_gzip : write_plain)("data", &file);
        assert_near(loss_at(ampkit_json(RUN " --steps 2"), 1), expected, 0);
    }
    write_gzip("data", &file);
    file_bytes *packed = read_back("data");
    packed->bytes[packed->length - 5] ^= 1;
    write_plain("data", packed);
    assert_refused(ampkit(RUN), 1, "data: is damaged");
    packed->length -= 9;
    write_plain("data", packed);
    assert_refused(ampkit(RUN), 1, "data: is truncated");
}

TEST(what_is_not_text_is_refused_by_name_unless_bytes_are_asked_for)
{
    const struct {
        const char *start, *complaint;
    } cases[] = {
        {"PK\3\4", "a ZIP archive"},
        {"\x93NUMPY", "a NumPy .npy array"},
        {"\x89PNG\r\n", "a PNG image"},
        {"\xff\xfeh", "in UTF-16"},
        {"\x28\xb5\x2f\xfd", "zstd"},
        {"one\ncaf\xe9 ", "line 2 has a stray byte 0xe9"},
        {"\xc0\xaf", "stray byte 0xc0"},
        {"\xed\xa0\x80", "stray byte 0xed"},
        {"one\ntwo\n", "line 3 has a NUL byte"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        write_text(cases[i].start, 1);
        append(0, 1);
        append_text("and more", 3);
        write_plain("data", &file);
        const outcome *result = ampkit(RUN);
        assert_refused(result, 1, cases[i].complaint);
        assert_holds(result->err, "--data-format");
        assert_near(loss_at(ampkit_json(RUN " --steps 1 --data-format bytes"), 0), log(256), 0.2);
    }
}

TEST(bare_tokens_train_as_those_with_a_header_do)
{
    write_tokens(GPT2_MAGIC, 1, 40, 50256);
    double expected = loss_at(ampkit_json(RUN " --steps 2"), 1);
    file.length -= sizeof(int32_t[HEADER_WORDS]);
    memmove(file.bytes, file.bytes + sizeof(int32_t[HEADER_WORDS]), file.length);
    write_plain("data", &file);
    assert_refused(ampkit(RUN), 1, "data: is not UTF-8 text");
    ampkit_json(RUN " --steps 2 --data-format uint16 --stop-after 1 --save run");
    assert_near(loss_at(ampkit_json("train --resume run"), 0), expected, 0);
    append(0, 1);
    write_plain("data", &file);
    assert_refused(ampkit(RUN " --data-format uint16"), 1, "no whole number of uint16 tokens");
    assert_refused(ampkit(RUN " --data-format npy"), 2, "takes text, bytes or uint16");
}

TEST(a_text_must_be_longer_than_the_context)
{
    write_text("a", 9);
    assert_true(json_is_null(json_object_get(ampkit_json(RUN " --steps 1"), "validation_loss")));
    write_text("a", 8);
    assert_refused(ampkit(RUN), 1, "data: has 8 bytes, and --context 8 needs at least 9");
    write_text("", 0);
    assert_refused(ampkit(RUN), 1, "data: is empty");
}

TEST(usage_errors_and_paths_are_refused)
{
    assert_refused(ampkit(RUN), 1, "data: cannot be opened: No such file");
    assert_int_equal(mkfifo("data", 0600), 0);
    assert_refused(ampkit(RUN), 1, "data: is not a regular file");
    assert_refused(ampkit(RUN " --data . --data-format text"), 1, "./data: is not a regular file");
    assert_refused(ampkit(RUN " --data ."), 1, ".: has no text");
    assert_refused(ampkit(RUN " --heads 3"), 2, "--heads 3 does not divide --width 16");
    assert_refused(ampkit(RUN " --context 0"), 2, "--context takes a whole number");
    assert_refused(ampkit("train --model mlp --heads 2"), 2, "has no use for --heads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DATA(learns_a_text_and_writes_more_of_it_in_each_precision),
        TEST_WITH_DATA(has_the_parameters_of_gpt2),
        TEST_WITH_DATA(the_end_of_the_text_is_held_out),
        TEST_WITH_DATA(a_resumed_run_sees_the_same_batches),
        TEST_WITH_DATA(the_sample_is_safe_for_a_terminal),
        TEST_WITH_DATA(token_files_bring_their_vocabulary_and_get_no_sample),
        TEST_WITH_DATA(a_new_model_may_have_any_vocabulary_that_holds_the_tokens),
        TEST_WITH_DATA(jsonl_is_read_as_examples_and_those_that_do_not_fit_are_counted),
        TEST_WITH_DATA(tokenize_shows_every_file_however_short),
        TEST_WITH_DATA(validation_data_among_the_training_data_is_refused),
        TEST_WITH_DATA(broken_token_files_are_refused),
        TEST_WITH_DATA(a_text_reads_the_same_however_it_was_saved),
        TEST_WITH_DATA(what_is_not_text_is_refused_by_name_unless_bytes_are_asked_for),
        TEST_WITH_DATA(bare_tokens_train_as_those_with_a_header_do),
        TEST_WITH_DATA(a_text_must_be_longer_than_the_context),
        TEST_WITH_DATA(usage_errors_and_paths_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
