/* The table of formats, and telling which of them a path holds. */
#include "data/formats.h"

#include "base/folders.h"
#include "data/idx_folder.h"
#include "data/split_names.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum { START_BYTES = 4096 };

typedef struct data_format {
    const char *name;
    amp_dataset *(*open)(const data_request *request, const file_list *files);
    bool takes_list; /* of a folder's files */
} data_format;

enum { TEXT, BYTES, UINT16, JSONL, IDX };

static const data_format formats[] = {
    [TEXT] = {"text", open_text, true},        [BYTES] = {"bytes", open_bytes, false},
    [UINT16] = {"uint16", open_uint16, false}, [JSONL] = {"jsonl", open_jsonl, true},
    [IDX] = {"idx", open_images, false},
};

/* Its header tells it, so it cannot be asked for. */
static const data_format token_file = {NULL, open_token_file, false};

const char *amp_dataset_format_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(formats) ? formats[index].name : NULL;
}

/* ---- Telling the format ---- */

static bool has_json_name(const char *path)
{
    static const char *const patterns[] = {"*.jsonl",    "*.json",    "*.ndjson",
                                           "*.jsonl.gz", "*.json.gz", "*.ndjson.gz"};
    for (int i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Brackets and then a quotation mark, however broken the rest may be. */
static bool starts_as_json(const char *start)
{
    start += strspn(start, "\xef\xbb\xbf \t\r\n");
    size_t brackets = strspn(start, "[{ \t\r\n");
    return brackets > 0 && (start[brackets] == '"' || start[brackets] == '\'');
}

static const data_format *detect_file(const char *path)
{
    char start[START_BYTES + 1] = {0};
    amp_scope scope = amp_scope_begin();
    int64_t size = amp_stream_read(amp_stream_open(path, false), start, START_BYTES);
    amp_scope_end(scope);
    if (size < 0)
        return NULL;
    if (has_token_header((const uint8_t *)start, size))
        return &token_file;
    return &formats[has_json_name(path) || starts_as_json(start) ? JSONL : TEXT];
}

static const data_format *detect_files(const file_list *files)
{
    const data_format *first = NULL;
    for (int64_t i = 0; i < files->count; i++) {
        const char *path = files->paths[i];
        const data_format *format = detect_file(path);
        if (!format)
            return NULL;
        if (format == &token_file)
            return FAIL_NULL(AMP_ERR_FORMAT,
                             "%s: is a token file, and a folder may hold only text or JSONL", path);
        if (first && format != first)
            return FAIL_NULL(AMP_ERR_FORMAT,
                             "%s: is JSON, and %s is not; keep one kind in the folder, or give "
                             "`format` text to train on all as plain text",
                             first == &formats[JSONL] ? files->paths[0] : path,
                             first == &formats[JSONL] ? path : files->paths[0]);
        first = format;
    }
    return first;
}

/* `asked` may be NULL. The files are listed if the format takes a list. */
static const data_format *choose_format(const char *path, const data_format *asked,
                                        file_list *files)
{
    if (asked == &formats[IDX])
        return asked;
    const data_format *format = asked;
    if (!is_folder(path)) {
        const data_format *found = detect_file(path);
        if (!found)
            return NULL;
        format = found == &token_file || !asked ? found : asked;
    } else if (!asked && idx_folder_has_files(path)) {
        return &formats[IDX];
    }
    if ((!format || format->takes_list) && file_list_find(files, path) != AMP_OK)
        return NULL;
    if (format)
        return format;
    return refuse_mixed_splits(files, path) == AMP_OK ? detect_files(files) : NULL;
}

/* ---- Opening ---- */

static const amp_dataset_options default_options = {
    .size = sizeof default_options, .context = 256, .holdout = DEFAULT_HOLDOUT};

void amp_dataset_options_init(amp_dataset_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

static amp_status find_format(const char *name, const data_format **format)
{
    for (int i = 0; name && i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            *format = &formats[i];
    return !name || *format ? AMP_OK
                            : FAIL(AMP_ERR_ARGUMENT, "there is no data format \"%s\"", name);
}

static amp_status check_request(const data_request *request, const data_format *format)
{
    const amp_dataset_options *options = &request->options;
    if (format == &formats[IDX])
        return AMP_OK;
    if (options->context < 0 || options->context > INT32_MAX)
        return FAIL(AMP_ERR_ARGUMENT, "`context` must be from 0 to %d, not %" PRId64, INT32_MAX,
                    options->context);
    if (options->vocabulary < 0)
        return FAIL(AMP_ERR_ARGUMENT, "`vocabulary` cannot be negative");
    if (!(options->holdout >= 0 && options->holdout <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "`holdout` must be from 0 to 1, not %g", options->holdout);
    int64_t ids = request->tokenizer_info.vocabulary;
    if (options->vocabulary > 0 && ids > options->vocabulary)
        return FAIL(AMP_ERR_ARGUMENT,
                    "the tokenizer has %" PRId64 " tokens, and the model only %" PRId64
                    "; they do not belong together",
                    ids, options->vocabulary);
    return AMP_OK;
}

amp_dataset *amp_dataset_open(const char *path, amp_tokenizer *tokenizer,
                              const amp_dataset_options *options)
{
    data_request request = {.path = path, .options = default_options};
    const data_format *asked = NULL;
    if (CHECK_HANDLE(tokenizer) != AMP_OK || CHECK_POINTER(path) != AMP_OK ||
        READ_OPTIONS(request.options, options) != AMP_OK ||
        find_format(request.options.format, &asked) != AMP_OK)
        return NULL;
    if (tokenizer != amp_tokenizer_none()) {
        request.tokenizer = tokenizer;
        if (amp_tokenizer_get_info(tokenizer, &request.tokenizer_info,
                                   sizeof request.tokenizer_info) != AMP_OK)
            return NULL;
    }
    amp_scope scope = amp_scope_begin();
    file_list files = {0};
    const data_format *format = choose_format(path, asked, &files);
    amp_dataset *data =
        format && check_request(&request, format) == AMP_OK ? format->open(&request, &files) : NULL;
    if (data)
        data->info.holdout = request.options.holdout;
    file_list_free(&files);
    return amp_scope_return(scope, data);
}
