/* Data sets of JSONL: the forms of an example, bad lines, packing and holding out. */
#include "data_files.h"

#include <ampkit/files.h>

static amp_dataset *open_lines(const char *lines, int64_t context)
{
    write_text("data", lines);
    return OPEN("data", small_tokenizer(), .context = context);
}

/* Its text, with braces round what is trained on. */
static const char *marked(amp_dataset *data, int64_t index)
{
    static char text[256];
    amp_list *example = amp_dataset_example(data, index);
    const int64_t *ids = integers(example, "tokens");
    const bool *trained = amp_tensor_data(amp_list_find(example, "trained"));
    amp_tokenizer *tokenizer = small_tokenizer();
    char *end = text;
    for (int64_t i = 0, count = count_of(example, "tokens"); i < count; i++) {
        end = stpcpy(end, trained[i] && (i == 0 || !trained[i - 1]) ? "{" : "");
        end = stpcpy(end, amp_text_data(amp_tokenizer_decode(tokenizer, &ids[i], 1, false)));
        end = stpcpy(end, trained[i] && (i == count - 1 || !trained[i + 1]) ? "}" : "");
    }
    return text;
}

#define SAYS(role, content) "{\"role\":\"" role "\",\"content\":\"" content "\"}"
#define TURN SAYS("user", "Q") "," SAYS("assistant", "R")

TEST(only_answers_and_their_end_token_are_trained_on)
{
    static const char *const cases[][2] = {
        {"{\"text\":\"xy\"}", "<s>{ xy</s>}"},
        {"{\"text\":\"xy</s>\",\"prompt\":\"unused\"}", "<s>{ xy</s>}"},
        {"{\"prompt\":\"x\",\"completion\":\"y\",\"text\":\"unused\"}", "<s> x{y</s>}"},
        {"{\"prompt\":\"x \",\"completion\":\"ab\"}", "<s> x{ ab</s>}"},
        {"{\"prompt\":\"x</s>\",\"completion\":\"\"}", "<s> x</s>{</s>}"},
        {"{\"messages\":[" TURN "," TURN "],\"prompt\":\"Q\"}",
         " [user]Q</s> [assistant]{R</s>} [user]Q</s> [assistant]{R</s>}"},
        {"{\"messages\":[{\"role\":\"assistant\",\"content\":\"R\",\"weight\":0}," TURN "]}",
         " [assistant]R</s> [user]Q</s> [assistant]{R</s>}"},
        {"{\"prompt\":[" TURN
         "," SAYS("user", "S") "],\"completion\":[" SAYS("assistant", "T") "]}",
         " [user]Q</s> [assistant]R</s> [user]S</s> [assistant]{T</s>}"},
        {"{\"messages\":[" TURN "],\"tools\":[1],\"chat_template_kwargs\":{\"note\":\"N\"}}",
         " [1]N[user]Q</s> [assistant]{R</s>}"},
        {"{\"messages\":[" SAYS("assistant_note", "N") "," TURN "]}",
         " [assistant_note]N</s> [user]Q</s> [assistant]{R</s>}"},
        {"{\"messages\":[" TURN "],\"tools\":\"[2]\"}", " [2][user]Q</s> [assistant]{R</s>}"},
        {"{\"messages\":[{\"role\":\"assistant\",\"name\":null,"
         "\"content\":[{\"type\":\"text\",\"text\":\"R\"},{\"type\":\"text\",\"text\":\"S\"}]}]}",
         " [assistant]{RS</s>}"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        assert_string_equal(marked(open_lines(cases[i][0], 99), 0), cases[i][1]);

    write_text("data", "{\"prompt\":\"x\",\"completion\":\"y\"}");
    amp_list *bytes = amp_dataset_batch(OPEN("data", amp_tokenizer_none(), .context = 9), 0, NULL);
    assert_memory_equal(integers(bytes, "targets"), ((int64_t[]){'y', '\n'}), 16);
}

/* As Qwen3's does, it writes the last answer in another way than earlier ones. */
TEST(a_prompts_answers_are_not_trained_on_when_the_completion_rewrites_them)
{
    amp_tokenizer *tokenizer = amp_tokenizer_new(
        amp_tokenizer_json(small_tokenizer()),
        "{\"eos_token\":\"</s>\",\"chat_template\":\"{% for m in messages %}[{{ m.role }}]"
        "{% if loop.last and m.role == 'assistant' %}?{% endif %}{{ m.content }}</s>{% endfor %}"
        "{% if add_generation_prompt %}[assistant]{% endif %}\"}");
    write_text("data", "{\"prompt\":[" TURN "," TURN "],\"completion\":[" TURN "]}");
    assert_string_equal(marked(OPEN("data", tokenizer, .context = 99), 0),
                        " [user]Q</s> [assistant]R</s> [user]Q</s> [assistant]R</s>"
                        " [user]Q</s> [assistant]{?R</s>}");
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    uint64_t clean = info_of(open_lines("{\"text\":\"é NaN\"}\n{\"text\":\"b\"}\n", 9)).fingerprint;
    static const char *const others[] = {
        "\ufeff{\"text\":\"é NaN\"}\r\n\r\n \t\r\n{\"text\":\"b\"}",
        "\n\n { \"text\" : \"\\u00e9 NaN\" } \n\ufeff{\"text\":\"b\"}\n\n",
        "{\"id\":18446744073709551615,\"text\":\"é "
        "NaN\",\"q\":\"\\\"\",\"score\":[NaN,-Infinity]}\n"
        "{\"messages\":null,\"prompt\":null,\"completion\":NaN,\"text\":\"b\"}\n",
    };
    for (int i = 0; i < LENGTH(others); i++)
        assert_int_equal(info_of(open_lines(others[i], 9)).fingerprint, clean);
    assert_int_not_equal(info_of(open_lines("{\"text\":\"é NaN</s><s>b\"}", 9)).fingerprint, clean);

    assert_int_equal(mkdir("d", 0700), 0);
    write_text("d/train-2.jsonl.gz", "{\"text\":\"b\"}");
    write_text("d/train-1", "{\"text\":\"é NaN\"}");
    assert_int_equal(info_of(OPEN("d", small_tokenizer(), .context = 9)).fingerprint, clean);
}

TEST(a_folder_with_a_training_and_a_held_out_split_is_refused)
{
    static const struct {
        const char *names[2];
        bool is_refused;
    } cases[] = {
        {{"train-1", "valid.jsonl"}, true},
        {{"wiki.train.raw", "wiki.test.raw.gz"}, true},
        {{"train_sft-00000-of-00003.jsonl", "test_sft-00000-of-00001.jsonl"}, true},
        {{"chats_Train.txt", "chats_dev.txt"}, true},
        {{"train/a", "test/b"}, true},
        {{"the_train_robbery.txt", "the_test_of_time.txt"}, false},
        {{"strain.txt", "stest.txt"}, false},
        {{"train-1.jsonl", "train-2.jsonl"}, false},
        {{"train/test.txt", "train/other.txt"}, false},
    };
    static const char *const folders[] = {"train-test", "train-test/train", "train-test/test"};
    for (int i = 0; i < LENGTH(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (int i = 0; i < LENGTH(cases); i++) {
        char paths[2][64];
        for (int k = 0; k < 2; k++) {
            snprintf(paths[k], sizeof paths[k], "%s/%s", folders[0], cases[i].names[k]);
            write_text(paths[k], strstr(cases[i].names[1], ".jsonl") ? "{\"text\":\"a\"}" : "a");
        }
        if (cases[i].is_refused)
            assert_fails_null(OPEN(folders[0], small_tokenizer(), .context = 9), AMP_ERR_FORMAT,
                              "seems to be held out from");
        const char *format = cases[i].is_refused ? "text" : NULL;
        assert_int_equal(info_of(OPEN(folders[0], small_tokenizer(), .format = format)).examples,
                         2);
        assert_int_equal(remove(paths[0]) | remove(paths[1]), 0);
    }
}

static void append_to(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "ab");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

TEST(nothing_after_a_gzip_stream_is_lost)
{
    static const char line[] = "{\"text\":\"a\"}\n", padding[70000];
    write_text("data.gz", line);
    gzFile second = gzopen("data.gz", "ab");
    assert_int_equal(gzputs(second, line), strlen(line));
    assert_int_equal(gzclose(second), Z_OK);
    append_to("data.gz", padding, sizeof padding);
    assert_int_equal(info_of(OPEN("data.gz", small_tokenizer(), .context = 9)).examples, 2);
    append_to("data.gz", line, strlen(line));
    assert_fails_null(OPEN("data.gz", small_tokenizer(), .context = 9), AMP_ERR_FORMAT,
                      "data.gz: is damaged: other data follows its gzip stream");
}

TEST(a_bad_line_is_named)
{
    static const char *const cases[][2] = {
        {"{\"text\":\"a\"", "line 3: is not valid JSON"},
        {"{\"text\":\"a\"}{\"text\":\"a\"}", "line 3: is not valid JSON"},
        {"{\"text\":\"\\ud800\"}", "line 3: is not valid JSON"},
        {"{\"text\":\"\xe9\"}", "line 3 has a stray byte 0xe9"},
        {"prose", "line 3: is no JSON object"},
        {"[{\"text\":\"a\"}]", "line 3: starts a JSON array"},
        {"{\n\"text\":\"a\"}", "line 3: starts an object that goes on"},
        {"{\"text\":1}", "line 3: \"text\" must be a string"},
        {"{\"prompt\":\"a\",\"answer\":\"b\"}", "line 3: needs \"text\", or \"prompt\" and"},
        {"{\"prompt\":[" TURN "],\"completion\":\"b\"}", "both strings or both lists"},
        {"{\"conversations\":[{\"from\":\"gpt\",\"value\":\"a\"}]}", "line 3: has ShareGPT's"},
        {"{\"messages\":[" TURN "," SAYS("Assistant ", "R") "]}", "call \"assistant\""},
        {"{\"messages\":[" SAYS("human", "Q") "]}", "line 3: has the role \"human\", which"},
        {"{\"prompt\":[" TURN "],\"completion\":[" SAYS("gpt", "R") "]}", "the role \"gpt\""},
        {"{\"messages\":[]}", "line 3: \"messages\" must be a list of one or more"},
        {"{\"messages\":[" TURN ",{\"content\":\"a\"}]}", "messages[2] has no \"role\""},
        {"{\"messages\":[{\"role\":\"user\",\"content\":null}]}", "has no \"content\""},
        {"{\"messages\":[{\"role\":\"user\",\"content\":[{\"type\":\"image\"}]}]}", "line 3: "},
        {"{\"messages\":[" TURN "],\"tools\":\"x\"}", "line 3: \"tools\" must be a list"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        char lines[256];
        snprintf(lines, sizeof lines, "{\"text\":\"a\"}\r\n\r\n%s\n", cases[i][0]);
        assert_fails_null(open_lines(lines, 99), AMP_ERR_FORMAT, cases[i][1]);
    }
    assert_fails_null(open_lines("[\n  {\n \"text\": \"a\"}]", 9), AMP_ERR_FORMAT, "data: line 1");
    assert_int_equal(info_of(open_lines("[1] is a footnote", 9)).kind, AMP_DATA_TOKENS);
    write_text("blank.JSONL", "\n\n");
    assert_fails_null(OPEN("blank.JSONL", small_tokenizer(), .context = 9), AMP_ERR_FORMAT,
                      "has no examples");
    write_text("data", "{\"messages\":[" TURN "]}");
    assert_fails_null(OPEN("data", amp_tokenizer_none(), .context = 9), AMP_ERR_STATE,
                      "data: line 1: messages need a model with a tokenizer");
}

TEST(long_examples_are_cut_dropped_or_split_and_counted)
{
    amp_dataset *data =
        open_lines("{\"prompt\":\"12\",\"completion\":\"34\"}\n"
                   "{\"prompt\":\"12\",\"completion\":\"345\"}\n"
                   "{\"prompt\":\"12345\",\"completion\":\"6\"}\n"
                   "{\"messages\":[" SAYS("user", "Q") "]}\n"
                                                       "{\"text\":\"0123456789012\"}\n",
                   6);
    amp_dataset_info info = info_of(data);
    assert_int_equal(info.examples, 5);
    assert_int_equal(info.truncated, 1);
    assert_int_equal(info.dropped, 2);
    assert_int_equal(info.split, 1);
    assert_int_equal(info.trained_tokens, 3 + 3 + 15);
    amp_batch_options options = batches_of(AMP_SPLIT_TRAIN, 99, 0);
    assert_int_equal(amp_dataset_batch_targets(data, 0, &options), info.trained_tokens);
    assert_string_equal(marked(data, 2), "<s> 12345{6</s>}");
    assert_fails_null(open_lines("{\"prompt\":\"12345\",\"completion\":\"6\"}", 6), AMP_ERR_FORMAT,
                      "data: has nothing to train on");
}

/* ---- Packing ---- */

enum { MOST_EXAMPLES = 3000, CONTEXT = 64, DIGITS = 4, PROMPT_IDS = 2 + DIGITS };

static int completion_lengths[MOST_EXAMPLES];

/* Example i's prompt is its number, and its completion so many times "x". */
static void write_examples(int count, int broken)
{
    static char lines[MOST_EXAMPLES * 100];
    uint64_t seed = 2;
    size_t used = 0;
    for (int i = 0; i < count; i++) {
        completion_lengths[i] = 1 + (int)(next_random(&seed) % 40);
        used += (size_t)snprintf(lines + used, sizeof lines - used,
                                 "{\"prompt\":\"%04d\",\"completion\":\"%.*s\"%s\n", i,
                                 completion_lengths[i], "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
                                 i >= broken ? "" : "}");
    }
    write_text("data", lines);
}

/* Checks each example in a batch, and counts it. Returns the positions that are padding. */
static int64_t check_batch(const amp_list *batch, int seen[MOST_EXAMPLES])
{
    const int64_t *inputs = integers(batch, "inputs"), *targets = integers(batch, "targets");
    const int64_t *positions = integers(batch, "positions");
    int64_t width = amp_tensor_shape(amp_list_find(batch, "inputs"))[1], padding = 0;
    assert_in_range(width, 1, CONTEXT);
    for (int64_t at = 0, length = 0; at < count_of(batch, "inputs"); at += length) {
        bool is_padding = inputs[at] != BOS;
        int number = 0;
        for (int digit = 0; digit < DIGITS && !is_padding; digit++)
            number = 10 * number + (int)inputs[at + 2 + digit] - '0';
        length = is_padding ? width - at % width : PROMPT_IDS + completion_lengths[number];
        assert_true(at % width + length <= width && (!is_padding || at % width > 0));
        seen[number] += !is_padding;
        padding += is_padding * length;
        for (int64_t i = 0; i < length; i++) {
            int64_t answer = i < length - 1 ? 'x' : EOS;
            assert_int_equal(positions[at + i], i);
            assert_int_equal(targets[at + i], is_padding || i < PROMPT_IDS - 1 ? IGNORED : answer);
        }
    }
    return padding;
}

static int64_t check_pass(amp_dataset *data, amp_split_kind split, int pass,
                          int seen[MOST_EXAMPLES])
{
    amp_batch_options options = batches_of(split, 7, 5);
    int64_t count = amp_dataset_batch_count(data, split, 7), padding = 0;
    for (int64_t i = pass * count; i < (pass + 1) * count; i++)
        padding += check_batch(amp_dataset_batch(data, i, &options), seen);
    return padding;
}

TEST(each_example_is_packed_whole_into_one_split_with_little_padding)
{
    static const int cases[][2] = {{1, 0}, {19, 0}, {20, 2}, {500, 50}, {MOST_EXAMPLES, 256}};
    amp_set_num_threads(3);
    for (int i = 0; i < LENGTH(cases); i++) {
        int count = cases[i][0], trained[MOST_EXAMPLES] = {0}, held[MOST_EXAMPLES] = {0};
        write_examples(count, count);
        amp_dataset *data = OPEN("data", small_tokenizer(), .context = CONTEXT, .holdout = 0.1);
        int64_t padding = check_pass(data, AMP_SPLIT_TRAIN, i, trained);
        check_pass(data, AMP_SPLIT_VALIDATION, 0, held);
        int held_out = 0;
        for (int k = 0; k < count; k++) {
            assert_int_equal(trained[k] + held[k], 1);
            held_out += held[k];
            assert_near(held_out, (double)cases[i][1] * (k + 1) / count, 1.1);
        }
        assert_int_equal(held_out, cases[i][1]);
        int64_t rows = amp_dataset_batch_count(data, AMP_SPLIT_TRAIN, 1);
        assert_true(count < 500 || padding < rows * CONTEXT / 50);
    }
    write_examples(MOST_EXAMPLES, 2500);
    assert_fails_null(OPEN("data", small_tokenizer(), .context = CONTEXT), AMP_ERR_FORMAT,
                      "data: line 2501: ");
    amp_set_num_threads(0);
}

TEST(the_copies_of_an_example_are_in_one_split)
{
    enum { COPIES = 3 };
    static const int cases[][2] = {{19, 0}, {100, 10}};
    for (int i = 0; i < LENGTH(cases); i++) {
        int count = cases[i][0], trained[MOST_EXAMPLES] = {0}, held[MOST_EXAMPLES] = {0};
        write_examples(count, count);
        amp_file *lines = amp_file_read("data", INT32_MAX);
        for (int copy = 1; copy < COPIES; copy++)
            append_to("data", amp_file_data(lines), (size_t)amp_file_size(lines));
        amp_dataset *data = OPEN("data", small_tokenizer(), .context = CONTEXT, .holdout = 0.1);
        check_pass(data, AMP_SPLIT_TRAIN, 0, trained);
        check_pass(data, AMP_SPLIT_VALIDATION, 0, held);
        int held_out = 0;
        for (int k = 0; k < count; k++) {
            assert_int_equal(held[k], trained[k] ? 0 : COPIES);
            assert_int_equal(trained[k] + held[k], COPIES);
            held_out += held[k] > 0;
        }
        assert_int_equal(held_out, cases[i][1]);
    }
}

TEST(holding_out_leaves_training_an_example_unless_all_is_asked_for)
{
    write_examples(3, 3);
    for (int all = 0; all <= 1; all++) {
        amp_dataset *data =
            OPEN("data", small_tokenizer(), .context = CONTEXT, .holdout = all ? 1 : 0.999);
        int trained[MOST_EXAMPLES] = {0}, held[MOST_EXAMPLES] = {0};
        check_pass(data, AMP_SPLIT_TRAIN, 0, trained);
        check_pass(data, AMP_SPLIT_VALIDATION, 0, held);
        assert_int_equal(trained[0] + trained[1] + trained[2], !all);
        assert_int_equal(held[0] + held[1] + held[2], 2 + all);
    }
}

TEST(the_order_follows_the_seed_and_the_pass_alone)
{
    write_examples(200, 200);
    amp_dataset *data = OPEN("data", small_tokenizer(), .context = CONTEXT);
    amp_batch_options one = batches_of(AMP_SPLIT_TRAIN, 999, 1), two = one;
    two.seed = 2;
    amp_list *first = amp_dataset_batch(data, 0, &one);
    const int64_t *inputs = integers(first, "inputs");
    size_t size = (size_t)count_of(first, "inputs") * sizeof *inputs;
    assert_memory_not_equal(integers(amp_dataset_batch(data, 1, &one), "inputs"), inputs, size);
    assert_memory_not_equal(integers(amp_dataset_batch(data, 0, &two), "inputs"), inputs, size);
    assert_memory_equal(integers(amp_dataset_batch(data, 0, &one), "inputs"), inputs, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DATA_TEST(only_answers_and_their_end_token_are_trained_on),
        DATA_TEST(a_prompts_answers_are_not_trained_on_when_the_completion_rewrites_them),
        DATA_TEST(a_file_reads_the_same_however_it_was_saved),
        DATA_TEST(a_folder_with_a_training_and_a_held_out_split_is_refused),
        DATA_TEST(nothing_after_a_gzip_stream_is_lost),
        DATA_TEST(a_bad_line_is_named),
        DATA_TEST(long_examples_are_cut_dropped_or_split_and_counted),
        DATA_TEST(each_example_is_packed_whole_into_one_split_with_little_padding),
        DATA_TEST(the_copies_of_an_example_are_in_one_split),
        DATA_TEST(holding_out_leaves_training_an_example_unless_all_is_asked_for),
        DATA_TEST(the_order_follows_the_seed_and_the_pass_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
