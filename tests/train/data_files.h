/* Files, a small tokenizer and batches for the tests of data sets. */
#ifndef AMPKIT_TESTS_DATA_FILES_H
#define AMPKIT_TESTS_DATA_FILES_H

#include "small_tokenizer.h"
#include "support/check.h"
#include "support/folder.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { IGNORED = -100 };

/* A test that runs inside a scope, in a new working directory. */
#define DATA_TEST(name) cmocka_unit_test_setup_teardown(name, begin_data_test, end_data_test)

static amp_scope test_scope;

static inline int begin_data_test(void **state)
{
    test_scope = amp_scope_begin();
    return enter_new_folder(state);
}

static inline int end_data_test(void **state)
{
    return (amp_scope_end(test_scope) != AMP_OK) | leave_new_folder(state);
}

/* Gzipped if the name says so. */
static inline void write_bytes(const char *path, const void *bytes, size_t size)
{
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb1" : "wbT");
    assert_non_null(file);
    assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
}

static inline void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

/* Fields that are left out are 0, and so is the share that is held out. */
#define OPEN(path, tokenizer, ...)                                                                 \
    amp_dataset_open(path, tokenizer,                                                              \
                     &(amp_dataset_options){.size = sizeof(amp_dataset_options), __VA_ARGS__})

static inline amp_dataset_info info_of(const amp_dataset *data)
{
    amp_dataset_info info;
    assert_ok(amp_dataset_get_info(data, &info, sizeof info));
    return info;
}

static inline amp_batch_options batches_of(amp_split_kind split, int64_t size, uint64_t seed)
{
    amp_batch_options options;
    amp_batch_options_init(&options, sizeof options);
    options.split = split;
    options.batch_size = size;
    options.seed = seed;
    return options;
}

static inline const int64_t *integers(const amp_list *list, const char *name)
{
    const int64_t *values = amp_tensor_data(amp_list_find(list, name));
    assert_ok(values ? AMP_OK : amp_error_code());
    return values;
}

static inline int64_t count_of(const amp_list *list, const char *name)
{
    return amp_tensor_numel(amp_list_find(list, name));
}

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

#endif
