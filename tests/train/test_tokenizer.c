/* The tokenizer's C interface, its files and its refusals. Python's tests hold its ids to others'.
 */
#include "support/check.h"
#include "support/folder.h"

#include <ampkit/tokenizer.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_LEVEL TESTS_FOLDER "/fuzz/seeds/byte-level.json"
#define BYTE_FALLBACK TESTS_FOLDER "/fuzz/seeds/byte-fallback.json"
#define SMALL_MODEL "{'vocab': {'a': 0, 'aa': 1}, 'merges': ['a a']}"
#define BROKEN "\xEF\xBF\xBD"

#define IDS(...) (const int64_t[]){__VA_ARGS__}, LENGTH(((const int64_t[]){__VA_ARGS__}))
#define TEXT(literal) literal, sizeof(literal) - 1

static amp_scope scope;

static int begin(void **state)
{
    scope = amp_scope_begin();
    return enter_new_folder(state);
}

static int end(void **state)
{
    return leave_new_folder(state) || amp_scope_end(scope) != AMP_OK;
}

/* From JSON that is written with single quotes. */
static amp_tokenizer *from_json(const char *key, const char *value)
{
    char json[1024];
    if (strcmp(key, "model") == 0)
        snprintf(json, sizeof json, "{'model':\n%s}", value);
    else
        snprintf(json, sizeof json, "{'model': " SMALL_MODEL ", '%s': %s}", key, value);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return amp_tokenizer_new(json, NULL);
}

static amp_tokenizer *splitting_at(const char *regex)
{
    char split[256];
    snprintf(split, sizeof split, "{'type': 'Split', 'pattern': {'Regex': '%s'}}", regex);
    return from_json("pre_tokenizer", split);
}

static amp_tokenizer *from_file(const char *path)
{
    amp_file *file = amp_file_read(path, 4096);
    char json[4097] = "";
    memcpy(json, amp_file_data(file), (size_t)amp_file_size(file));
    return amp_tokenizer_new(json, NULL);
}

static void write_file(const char *path, const char *start, const char *rest)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s%s", start, rest);
    fclose(file);
}

static void assert_entry(amp_list *list, const char *name, const int64_t *values, int64_t count)
{
    assert_non_null(list);
    amp_tensor *tensor = amp_list_find(list, name);
    assert_int_equal(amp_tensor_numel(tensor), count);
    assert_memory_equal(amp_tensor_data(tensor), values, (size_t)count * sizeof *values);
}

static amp_tokenizer_info info_of(const amp_tokenizer *tokenizer)
{
    amp_tokenizer_info info;
    assert_ok(amp_tokenizer_get_info(tokenizer, &info, sizeof info));
    return info;
}

static amp_list *encode_run(amp_tokenizer *tokenizer, char byte, int64_t count)
{
    char *text = memset(malloc((size_t)count), byte, (size_t)count);
    amp_list *list = amp_tokenizer_encode(tokenizer, text, count, NULL);
    free(text);
    return list;
}

TEST(byte_level_ids_and_offsets)
{
    amp_tokenizer *tokenizer = from_file(BYTE_LEVEL);
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.with_offsets = true;
    amp_list *list =
        amp_tokenizer_encode(tokenizer, TEXT("bb AB11\0E\xCC\x81 [x] <|endoftext|>"), &options);
    assert_entry(list, "tokens", IDS(9, 4, 7, 7, 8, 5, 6, 13, 12));
    assert_entry(list, "offsets", IDS(0, 2, 2, 5, 5, 6, 6, 7, 7, 8, 8, 11, 8, 11, 11, 16, 16, 29));
    list = amp_tokenizer_encode(tokenizer, NULL, 0, &options);
    assert_int_equal(amp_tensor_numel(amp_list_find(list, "offsets")), 0);
}

TEST(byte_fallback_ids)
{
    amp_tokenizer *tokenizer = from_file(BYTE_FALLBACK);
    assert_entry(amp_tokenizer_encode(tokenizer, TEXT("aaa \xC3\xA9xy\0</s>"), NULL), "tokens",
                 IDS(1, 8, 6, 5, 3, 4, 0, 9, 2));
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.add_special_tokens = false;
    assert_entry(amp_tokenizer_encode(tokenizer, TEXT("aa"), &options), "tokens", IDS(8));
    assert_string_equal(
        amp_text_data(amp_tokenizer_decode(tokenizer, IDS(1, 8, 3, 4, 99, 5), true)), "aa\xC3\xA9");
    assert_string_equal(amp_text_data(amp_tokenizer_decode(tokenizer, IDS(1, 8, 3, 4, 4), false)),
                        "<s> aa" BROKEN BROKEN BROKEN);
}

TEST(a_decoder_gives_whole_characters)
{
    amp_decoder *decoder = amp_decoder_new(from_file(BYTE_LEVEL), true);
    static const struct {
        int64_t token;
        const char *text;
    } steps[] = {{4, " ab"}, {5, ""}, {12, ""}, {6, "\xC3\xA9"}, {5, ""}, {0, BROKEN "a"}, {5, ""}};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < LENGTH(steps); i++)
            assert_string_equal(amp_text_data(amp_decoder_push(decoder, steps[i].token)),
                                steps[i].text);
        assert_string_equal(amp_text_data(amp_decoder_finish(decoder)), BROKEN);
    }
    assert_fails_null(amp_decoder_push(decoder, -100), AMP_ERR_INDEX, "-100");
}

TEST(bad_text_and_arguments_are_refused)
{
    amp_tokenizer *tokenizer = from_file(BYTE_LEVEL);
    static const char *const invalid[] = {"ab\xC3", "ab\x80", "ab\xC0\x80", "ab\xED\xA0\x80",
                                          "ab\xF4\x90\x80\x80"};
    for (int i = 0; i < LENGTH(invalid); i++)
        assert_fails_null(
            amp_tokenizer_encode(tokenizer, invalid[i], (int64_t)strlen(invalid[i]), NULL),
            AMP_ERR_FORMAT, "UTF-8 at byte 2");
    assert_fails_null(amp_tokenizer_encode(tokenizer, "a", -1, NULL), AMP_ERR_ARGUMENT, "negative");
    assert_fails_null(amp_tokenizer_decode(tokenizer, NULL, 1, false), AMP_ERR_ARGUMENT, "NULL");
    assert_fails_null(amp_tokenizer_encode(NULL, "a", 1, NULL), AMP_ERR_ARGUMENT, "tokenizer");
    assert_fails_null(amp_decoder_new(amp_tokenizer_none(), false), AMP_ERR_STATE, "no tokenizer");
    assert_int_equal(info_of(amp_tokenizer_none()).vocabulary, 0);
    assert_int_equal(info_of(amp_tokenizer_none()).eos, -1);
}

TEST(a_folders_files_are_merged)
{
    assert_fails_null(amp_tokenizer_open("."), AMP_ERR_IO, "tokenizer.json");
    write_file("tokenizer.json", "\xEF\xBB\xBF\r\n", amp_tokenizer_json(from_file(BYTE_FALLBACK)));
    assert_int_equal(info_of(amp_tokenizer_open(".")).eos, -1);
    write_file("tokenizer_config.json", "",
               "{\"tokenizer_class\": \"LlamaTokenizer\", \"chat_template\": \"old\"}");
    write_file("special_tokens_map.json", "", "{\"pad_token\": {\"content\": \"<pad>\"}}");
    write_file("chat_template.jinja", "", "new\r\n");
    amp_tokenizer *tokenizer = amp_tokenizer_open(".");
    amp_tokenizer_info info = info_of(tokenizer);
    assert_true(info.bos == 1 && info.eos == 2 && info.pad == 10 && info.vocabulary == 11);
    assert_true(info.has_chat_template);
    assert_non_null(strstr(amp_tokenizer_config(tokenizer), "\"chat_template\": \"new\\n\""));
    assert_entry(amp_tokenizer_encode(tokenizer, TEXT("aa<pad>aa"), NULL), "tokens",
                 IDS(1, 8, 10, 7));

    amp_tokenizer *copy =
        amp_tokenizer_new(amp_tokenizer_json(tokenizer), amp_tokenizer_config(tokenizer));
    assert_int_equal(info_of(copy).fingerprint, info.fingerprint);
    assert_string_equal(amp_tokenizer_config(copy), amp_tokenizer_config(tokenizer));
    write_file("special_tokens_map.json", "", "{\n]");
    assert_fails_null(amp_tokenizer_open("."), AMP_ERR_FORMAT, "special_tokens_map.json");
}

/* Token files store it. */
TEST(the_fingerprint_is_the_same_in_every_release)
{
    assert_int_equal(info_of(from_file(BYTE_LEVEL)).fingerprint, 0xAF1E494082985A37U);
    assert_int_equal(info_of(from_file(BYTE_FALLBACK)).fingerprint, 0x1B81E9F00EE2E40EU);
}

TEST(what_is_not_built_is_refused_by_name)
{
    static const char *const rows[][3] = {
        {"model", "{'type': 'Unigram', 'vocab': [['a', 0]]}", "model: the type Unigram"},
        {"model", "{'dropout': 0.1}", "dropout"},
        {"model", "{'end_of_word_suffix': '</w>'}", "end_of_word_suffix"},
        {"normalizer", "{'type': 'Precompiled'}", "normalizer: the type Precompiled"},
        {"pre_tokenizer", "{'type': 'Punctuation', 'behavior': 'Odd'}", "behavior 'Odd'"},
        {"post_processor", "{'type': 'RobertaProcessing'}", "RobertaProcessing"},
        {"decoder", "{'type': 'Sequence', 'decoders': [{'type': 'CTC'}]}", "CTC"},
    };
    for (int i = 0; i < LENGTH(rows); i++)
        assert_fails_null(from_json(rows[i][0], rows[i][1]), AMP_ERR_UNSUPPORTED, rows[i][2]);
    static const char *const patterns[] = {"\\\\w",     "\\\\p{Han}", "[a&&b]",  "[[:alpha:]]",
                                           "(?i)a",     "(?i:ss)",    "a{1,2}+", "a{,2}",
                                           "(*ACCEPT)", "(a)\\\\1",   "[\\\\S]"};
    for (int i = 0; i < LENGTH(patterns); i++)
        assert_fails_null(splitting_at(patterns[i]), AMP_ERR_UNSUPPORTED,
                          "Split: the pattern's syntax at");
    assert_fails_null(amp_tokenizer_new("{}", "{\"split_special_tokens\": true}"),
                      AMP_ERR_UNSUPPORTED, "split_special_tokens");
}

TEST(a_damaged_file_is_refused)
{
    static const char *const rows[][3] = {
        {"model", "{'vocab': {'a': 0,\n'b': -1}, 'merges': []}",
         "line 3: expected a token and its id"},
        {"model", "{'vocab': {'a': 0\n\n}, 'merges': [], !}", "line 4"},
        {"model", "{'vocab': {'a", "is not valid JSON"},
        {"model", "{'vocab': {'a': 0 'b': 1}, 'merges': []}", "expected a comma"},
        {"model", "{'vocab': {'a': 0, 'b': 0}, 'merges': []}", "twice"},
        {"model", "{'vocab': {'a': 4000000000}, 'merges': []}", "far beyond"},
        {"model", "{'vocab': {'\xFF': 0}, 'merges': []}", "UTF-8"},
        {"model", "{'vocab': {'a': 0}, 'merges': ['a a']}", "needs 'aa'"},
        {"model", "{'vocab': {'a': 0}, 'merges': ['a']}", "a merge of two tokens"},
        {"model", "{'vocab': {'a': 0}}", "\"merges\" must be"},
        {"added_tokens", "[{'content': 'b', 'special': 1}]", "\"special\" must be true or false"},
        {"pre_tokenizer", "{'type': 'Metaspace', 'replacement': ''}", "one character"},
        {"pre_tokenizer", "{'type': 'Split', 'pattern': {'Regex': '(a'}}", "is not valid"},
        {"post_processor",
         "{'type': 'TemplateProcessing', 'special_tokens': {'b': {'ids': [2]}}, 'single': "
         "[{'SpecialToken': {'id': 'b'}}, {'Sequence': {'id': 'A'}}]}",
         "no id 2"},
    };
    for (int i = 0; i < LENGTH(rows); i++)
        assert_fails_null(from_json(rows[i][0], rows[i][1]), AMP_ERR_FORMAT, rows[i][2]);
}

TEST(time_and_memory_are_bounded)
{
    static const char *const slow[] = {"(a|aa)+[bc]", "a*+[bc]|a", "a*a*a*[bc]", "(?=a*)a"};
    for (int i = 0; i < LENGTH(slow); i++)
        assert_fails_null(encode_run(splitting_at(slow[i]), 'a', 10000), AMP_ERR_FORMAT,
                          "too many steps");
#define EIGHTFOLD "{'type': 'Replace', 'pattern': {'String': 'a'}, 'content': 'aaaaaaaa'}"
#define GROWING "[" EIGHTFOLD "," EIGHTFOLD "," EIGHTFOLD "]}"
    assert_fails_null(
        encode_run(from_json("normalizer", "{'type': 'Sequence', 'normalizers': " GROWING), 'a',
                   100),
        AMP_ERR_FORMAT, "grow");
    assert_fails_null(from_json("decoder", "{'type': 'Sequence', 'decoders': " GROWING),
                      AMP_ERR_FORMAT, "grow");
}

TEST(a_long_word_fits_within_those_bounds)
{
    static const char *const patterns[] = {"\\\\s*[\\\\r\\\\n]+|a*b|\\\\p{L}+(?!\\\\S)",
                                           "(?:a|b)+"};
    for (int i = 0; i < LENGTH(patterns); i++) {
        amp_tensor *tokens =
            amp_list_find(encode_run(splitting_at(patterns[i]), 'a', 50001), "tokens");
        assert_int_equal(amp_tensor_numel(tokens), 25001);
        const int64_t *ids = amp_tensor_data(tokens);
        assert_true(ids[0] == 1 && ids[24999] == 1 && ids[25000] == 0);
    }
}

/* With no scope open. Returns the tokenizer if all went well. */
static void *encode_and_decode(void *tokenizer)
{
    char text[9001] = "";
    for (int i = 0; i < 9000; i++)
        text[i] = " ab"[i % 3];
    amp_list *list = amp_tokenizer_encode(tokenizer, text, 9000, NULL);
    amp_tensor *tokens = amp_list_find(list, "tokens");
    amp_text *decoded =
        amp_tokenizer_decode(tokenizer, amp_tensor_data(tokens), amp_tensor_numel(tokens), false);
    bool same = decoded && strcmp(amp_text_data(decoded), text) == 0;
    amp_release(decoded);
    amp_release(list);
    return same ? tokenizer : NULL;
}

TEST(threads_share_a_tokenizer)
{
    amp_tokenizer *tokenizer = from_file(BYTE_LEVEL);
    pthread_t threads[4];
    for (int i = 0; i < LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, encode_and_decode, tokenizer), 0);
    for (int i = 0; i < LENGTH(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, tokenizer);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(byte_level_ids_and_offsets),
        CASE(byte_fallback_ids),
        CASE(a_decoder_gives_whole_characters),
        CASE(bad_text_and_arguments_are_refused),
        CASE(a_folders_files_are_merged),
        CASE(the_fingerprint_is_the_same_in_every_release),
        CASE(what_is_not_built_is_refused_by_name),
        CASE(a_damaged_file_is_refused),
        CASE(time_and_memory_are_bounded),
        CASE(a_long_word_fits_within_those_bounds),
        CASE(threads_share_a_tokenizer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
