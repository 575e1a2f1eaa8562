/* Safetensors from C, and what is refused. tests/python holds it to the safetensors package. */
#include "core/fixture.h"
#include "support/folder.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY(name, dtype, shape, begin, end)                                                      \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" #begin        \
    "," #end "]}"

static void write_bytes(const char *path, const char *mode, const void *bytes, size_t count)
{
    FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_true(fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
}

static void write_text(const char *path, const char *text)
{
    write_bytes(path, "wb", text, strlen(text));
}

/* Each byte of its data is 2. */
static void write_file(const char *path, const char *header, size_t data_bytes)
{
    uint64_t length = strlen(header);
    write_bytes(path, "wb", &length, sizeof length);
    write_bytes(path, "ab", header, length);
    while (data_bytes-- > 0)
        write_bytes(path, "ab", "\2", 1);
}

static void assert_malformed(const char *path, const char *cause)
{
    assert_null(amp_safetensors_open(path));
    assert_memory_equal(amp_error_message(), path, strlen(path));
    assert_error(AMP_ERR_FORMAT, cause);
}

static amp_list *named(const char *name, amp_tensor *tensor, amp_list *list)
{
    assert_ok(amp_list_append(list, name, tensor));
    return list;
}

DEVICE_TEST(tensors_and_metadata_come_back)
{
    amp_tensor *square = amp_reshape(FLOATS(device, 1, 2, 3, 4), AMP_DIMS(2, 2));
    amp_list *list = named("turned", amp_transpose(square, 0, 1), amp_list_new());
    named("half", vector(device, AMP_BFLOAT16, VALUES(0.5)), list);
    named("none", amp_zeros(AMP_DIMS(3, 0), AMP_INT64, device), list);
    assert_ok(amp_safetensors_save("file", list, (const char *[]){"key", "value", NULL}));

    amp_list *loaded = amp_safetensors_load("file", device);
    assert_int_equal(amp_list_count(loaded), 3);
    assert_string_equal(amp_list_name(loaded, 0), "half");
    assert_dtype(amp_list_tensor(loaded, 0), AMP_BFLOAT16);
    assert_int_equal(amp_tensor_shape(amp_list_find(loaded, "none"))[0], 3);
    assert_values(amp_list_find(loaded, "turned"), 1, 3, 2, 4);
    assert_string_equal(amp_tensor_device(amp_list_tensor(loaded, 2)), amp_tensor_device(square));
    const char *const *metadata = amp_safetensors_metadata(amp_safetensors_open("file"));
    assert_string_equal(metadata[1], "value");
    assert_null(metadata[2]);
}

static amp_tensor *three_of_index(int64_t index, void *dtype)
{
    return amp_full((double)index, AMP_DIMS(3), *(amp_dtype *)dtype, "cpu");
}

TEST(a_source_makes_each_tensor_in_its_turn)
{
    amp_tensor *form = amp_expand(FLOATS("cpu", 9), AMP_DIMS(3));
    amp_list *layout = named("a", form, named("b", form, amp_list_new()));
    amp_dtype dtype = AMP_FLOAT32;
    assert_ok(amp_safetensors_save_from("made", layout, NULL, three_of_index, &dtype));
    dtype = AMP_INT64;
    assert_fails(amp_safetensors_save_from("made", layout, NULL, three_of_index, &dtype),
                 AMP_ERR_CALLBACK, "shape and dtype of \"a\"");
    amp_list *loaded = amp_safetensors_load("made", "cpu");
    assert_values(amp_list_find(loaded, "a"), 1, 1, 1);
    assert_values(amp_list_find(loaded, "b"), 0, 0, 0);
}

TEST(bad_names_are_refused_before_anything_is_written)
{
    amp_tensor *x = FLOATS("cpu", 1);
    amp_list *twice = named("x", x, named("x", x, amp_list_new()));
    assert_fails(amp_safetensors_save("no", twice, NULL), AMP_ERR_ARGUMENT, "\"x\" is taken");
    assert_fails(amp_safetensors_save("no", named("__metadata__", x, amp_list_new()), NULL),
                 AMP_ERR_ARGUMENT, "is taken");
    assert_fails(amp_safetensors_save("no", named("\xff", x, amp_list_new()), NULL),
                 AMP_ERR_ARGUMENT, "UTF-8");
    assert_fails(amp_safetensors_save("no", amp_list_new(), (const char *[]){"key", NULL}),
                 AMP_ERR_ARGUMENT, "a value of the metadata");
    assert_int_not_equal(access("no", F_OK), 0);
}

TEST(what_ampkit_lacks_fails_for_that_tensor_alone)
{
    write_file("file",
               "{" ENTRY("six", "F6_E2M3", "2", 0,
                         2) "," ENTRY("flags", "BOOL", "2", 2,
                                      4) "," ENTRY("deep", "F16", "1,1,1,1,1,1,1,1,1", 4, 6) "}",
               6);
    amp_safetensors *file = amp_safetensors_open("file");
    assert_fails_null(amp_safetensors_read(file, "six", "cpu"), AMP_ERR_DTYPE, "dtype F6_E2M3");
    assert_fails_null(amp_safetensors_read(file, "deep", "cpu"), AMP_ERR_SHAPE, "9 dimensions");
    assert_fails_null(amp_safetensors_read(file, "else", "cpu"), AMP_ERR_ARGUMENT, "no tensor");
    assert_fails_null(amp_safetensors_name(file, 3), AMP_ERR_INDEX, "has 3 tensors");
    assert_memory_equal(amp_tensor_data(amp_safetensors_read(file, "flags", "cpu")), "\1\1", 2);
}

TEST(malformed_headers_are_refused)
{
    const struct {
        const char *header;
        size_t data_bytes;
        const char *cause;
    } cases[] = {
        {"", 0, "not valid JSON"},
        {"[]", 0, "no JSON object"},
        {"{} x", 0, "not valid JSON"},
        {"{\"\xff\":1}", 0, "not valid JSON"},
        {"{\"a\":1}", 0, "\"a\" has no dtype"},
        {"{\"__metadata__\":[]}", 0, "metadata is no JSON object"},
        {"{\"__metadata__\":{\"n\":1}}", 0, "\"n\" is no string"},
        {"{}", 1, "last 1 bytes belong to no tensor"},
        {"{" ENTRY("a", "F32", "-1", 0, 4) "}", 4, "no list of sizes"},
        {"{" ENTRY("a", "F32", "1.0", 0, 4) "}", 4, "no list of sizes"},
        {"{" ENTRY("a", "F32", "1", 4, 0) "}", 4, "no range of bytes"},
        {"{" ENTRY("a", "F32", "1", -4, 0) "}", 4, "no range of bytes"},
        {"{" ENTRY("a", "F32", "2", 0, 4) "}", 4, "has 4 bytes, and its shape and dtype need 8"},
        {"{" ENTRY("a", "F32", "2", 0, 8) "}", 7, "\"a\" runs past the end"},
        {"{" ENTRY("a", "F32", "1", 0, 9223372036854775807) "}", 4, "runs past the end"},
        {"{" ENTRY("a", "F32", "1", 0, 18446744073709551615) "}", 4, "too big"},
        {"{" ENTRY("a", "F32", "4611686018427387905", 0, 4) "}", 4, "overflows"},
        {"{" ENTRY("a", "F32", "0,4294967296,4294967296", 0, 0) "}", 0, "overflows"},
        {"{" ENTRY("a", "F32", "1", 4, 8) "}", 8, "before \"a\" belong to no tensor"},
        {"{" ENTRY("a", "F32", "1", 0, 4) "," ENTRY("b", "F32", "1", 2, 6) "}", 6, "overlap"},
        {"{" ENTRY("a", "F32", "1", 0, 4) "," ENTRY("a", "F32", "1", 4, 8) "}", 8, "duplicate"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        write_file("file", cases[i].header, cases[i].data_bytes);
        assert_malformed("file", cases[i].cause);
    }
}

TEST(a_header_that_would_exhaust_the_parser_is_refused)
{
    static char text[6 * 1000 * 1000];
    write_file("file", memset(text, '[', 10000), 0);
    assert_malformed("file", "depth");
    write_file("file", memset(text, '[', sizeof text - 1), 0);
    assert_malformed("file", "too many values");

    /* What is inside a string does not count. */
    text[0] = '"';
    assert_ok(amp_safetensors_save("file", amp_list_new(), (const char *[]){"key", text, NULL}));
    assert_non_null(amp_safetensors_open("file"));
}

TEST(a_file_cut_anywhere_is_refused)
{
    assert_ok(amp_safetensors_save("file", LIST(FLOATS("cpu", 1, 2)), NULL));
    amp_safetensors *opened_before = amp_safetensors_open("file");
    struct stat status;
    assert_int_equal(stat("file", &status), 0);
    for (off_t size = status.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate("file", size), 0);
        assert_malformed("file", size ? "truncated" : "is empty");
    }
    assert_fails_null(
        amp_safetensors_read(opened_before, amp_safetensors_name(opened_before, 0), "cpu"),
        AMP_ERR_FORMAT, "truncated while");
}

TEST(other_files_are_named_for_what_they_are)
{
    write_text("file", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n");
    assert_malformed("file", "Git LFS pointer");
    write_text("file", "PK\3\4 and the rest");
    assert_malformed("file", "torch.save()");
    write_bytes("file", "wb", &(uint64_t){100000001}, 8);
    assert_int_equal(truncate("file", 200000000), 0);
    assert_malformed("file", "the limit is 100 MB");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_fails_null(amp_safetensors_open("pipe"), AMP_ERR_IO, "pipe: is not a regular file");
    assert_fails_null(amp_safetensors_open("absent"), AMP_ERR_IO, "absent: cannot be opened");
}

#define INDEX "shards/model.safetensors.index.json"
#define FIRST "model-1-of-2.safetensors"
#define MAP(first, second) "{\"weight_map\":{\"b\":\"" first "\",\"a\":\"" second "\"}}"

TEST(shards_are_joined_by_their_index)
{
    assert_int_equal(mkdir("shards", 0700), 0);
    assert_fails_null(amp_safetensors_open("shards"), AMP_ERR_IO, "has no model.safetensors");
    amp_safetensors_save("shards/" FIRST, named("b", FLOATS("cpu", 1), amp_list_new()), NULL);
    assert_fails_null(amp_safetensors_open("shards"), AMP_ERR_IO, "has shards, but no");
    write_text(INDEX, "\xef\xbb\xbf" MAP(FIRST, "second"));
    assert_fails_null(amp_safetensors_open("shards"), AMP_ERR_IO, "its shard second is missing");
    amp_safetensors_save("shards/second", named("a", FLOATS("cpu", 2), amp_list_new()), NULL);
    assert_values(amp_list_tensor(amp_safetensors_load("shards/", "cpu"), 0), 2);
    assert_values(amp_list_find(amp_safetensors_load(INDEX, "cpu"), "b"), 1);

    write_text(INDEX, MAP(FIRST, FIRST));
    assert_malformed("shards", FIRST ": lacks \"a\"");
    write_text(INDEX, MAP(FIRST, "../shards/second"));
    assert_malformed(INDEX, "not a file of this folder");
    write_text(INDEX, "{}");
    assert_malformed(INDEX, "no \"weight_map\"");
    write_text(INDEX, "{\n\"weight_map\": {");
    assert_malformed(INDEX, "line 2");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(tensors_and_metadata_come_back),
        SCOPED(a_source_makes_each_tensor_in_its_turn),
        SCOPED(bad_names_are_refused_before_anything_is_written),
        SCOPED(what_ampkit_lacks_fails_for_that_tensor_alone),
        SCOPED(malformed_headers_are_refused),
        SCOPED(a_header_that_would_exhaust_the_parser_is_refused),
        SCOPED(a_file_cut_anywhere_is_refused),
        SCOPED(other_files_are_named_for_what_they_are),
        SCOPED(shards_are_joined_by_their_index),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, leave_new_folder);
}
