/* Files of ids: llm.c's token files, and those with no header.
 *
 * A token file starts with 256 little-endian int32: a magic number, a version, the number of
 * tokens, and zeros. The tokens follow, little-endian too. */
#include "data/formats.h"
#include "data/windows.h"

#include <inttypes.h>
#include <string.h>

enum { WORD = 4, VERSION_AT = WORD, COUNT_AT = 2 * WORD, HEADER_BYTES = 256 * WORD };
enum { GPT2_VOCABULARY = 50257 };

typedef struct token_header {
    const char *tokenizer;
    int64_t magic, version;
    int width;
    int64_t vocabulary, padded_vocabulary;
    int64_t end_token; /* with its text, which marks a tokenizer that only adds to this one */
    const char *end_text;
} token_header;

static const token_header headers[] = {
    {"GPT-2", 20240520, 1, 2, GPT2_VOCABULARY, 1 << 16, 50256, "<|endoftext|>"},
    {"Llama 3", 20240801, 7, 4, 128256, 1 << 17, 128001, "<|end_of_text|>"},
};

static const token_header *find_header(const uint8_t *start, int64_t size)
{
    for (int i = 0; i < COUNT_OF(headers) && size >= WORD; i++)
        if (little_endian(start, WORD) == headers[i].magic)
            return &headers[i];
    return NULL;
}

bool has_token_header(const uint8_t *start, int64_t size)
{
    return find_header(start, size) != NULL;
}

/* ---- Whether the file is for this model ---- */

static bool tokenizer_fits(const data_request *request, const token_header *header)
{
    if (request->tokenizer_info.vocabulary <= header->vocabulary)
        return request->tokenizer_info.vocabulary == header->vocabulary;
    amp_text *end = amp_tokenizer_decode(request->tokenizer, &header->end_token, 1, false);
    return end && strcmp(amp_text_data(end), header->end_text) == 0;
}

/* With no tokenizer, a pretrained model may know only the first tokens, unless its size is another
 * header's. */
static bool size_fits(const data_request *request, int64_t vocabulary, const token_header *header)
{
    if (request->options.from_scratch)
        return true;
    for (int i = 0; i < COUNT_OF(headers); i++)
        if (vocabulary >= headers[i].vocabulary && vocabulary <= headers[i].padded_vocabulary)
            return &headers[i] == header;
    return vocabulary < header->vocabulary;
}

static amp_status check_vocabulary(const data_request *request, const token_header *header)
{
    int64_t vocabulary = request->tokenizer ? request->tokenizer_info.vocabulary
                                            : request_vocabulary(request, header->vocabulary);
    if (request->tokenizer ? tokenizer_fits(request, header)
                           : size_fits(request, vocabulary, header))
        return AMP_OK;
    return FAIL(AMP_ERR_FORMAT,
                "%s: is a token file of %s's vocabulary of %" PRId64
                ", and the model has another, of %" PRId64 "; give it the text instead",
                request->path, header->tokenizer, header->vocabulary, vocabulary);
}

/* ---- Reading ---- */

static amp_status read_header(amp_stream *stream, const char *path, const token_header **header,
                              int64_t *count)
{
    uint8_t bytes[HEADER_BYTES];
    int64_t size = amp_stream_read(stream, bytes, HEADER_BYTES);
    if (size < 0)
        return last_error();
    *header = find_header(bytes, size);
    if (size < HEADER_BYTES || !*header)
        return FAIL(AMP_ERR_FORMAT, "%s: is truncated: it ends inside the header of a token file",
                    path);
    int64_t version = little_endian(bytes + VERSION_AT, WORD);
    if (version != (*header)->version)
        return FAIL(AMP_ERR_FORMAT,
                    "%s: is a token file of version %" PRId64 "; only %" PRId64 " can be read",
                    path, version, (*header)->version);
    *count = little_endian(bytes + COUNT_AT, WORD);
    return AMP_OK;
}

static corpus *read_ids(const data_request *request, amp_stream *stream, int64_t offset, int width)
{
    corpus *self = stream ? windows_new(request, width) : NULL;
    bool is_read = self && store_append_stream(&self->tokens, stream, offset) == AMP_OK &&
                   corpus_end_example(self) == AMP_OK;
    return is_read ? self : NULL;
}

amp_dataset *open_token_file(const data_request *request, const file_list *files)
{
    (void)files;
    amp_stream *stream = amp_stream_open(request->path, false);
    const token_header *header = NULL;
    int64_t count = 0;
    if (read_header(stream, request->path, &header, &count) != AMP_OK ||
        check_vocabulary(request, header) != AMP_OK)
        return NULL;
    corpus *self = read_ids(request, stream, HEADER_BYTES, header->width);
    if (!self)
        return NULL;
    int64_t size = self->tokens.size;
    if (count * header->width != size)
        return FAIL_NULL(AMP_ERR_FORMAT,
                         "%s: is %s: its header tells of %" PRId64 " tokens of %d bytes, and "
                         "%" PRId64 " bytes follow",
                         request->path, count * header->width > size ? "truncated" : "too long",
                         count, header->width, size);
    return windows_finish(self, request, request_vocabulary(request, header->vocabulary));
}

amp_dataset *open_uint16(const data_request *request, const file_list *files)
{
    (void)files;
    corpus *self = read_ids(request, amp_stream_open(request->path, false), 0, 2);
    if (!self)
        return NULL;
    if (self->tokens.size % 2 != 0)
        return FAIL_NULL(AMP_ERR_FORMAT,
                         "%s: has %" PRId64 " bytes, which is no whole number of uint16 tokens",
                         request->path, self->tokens.size);
    return windows_finish(self, request, request_vocabulary(request, GPT2_VOCABULARY));
}

amp_dataset *open_bytes(const data_request *request, const file_list *files)
{
    (void)files;
    corpus *self = read_ids(request, amp_stream_open(request->path, false), 0, 1);
    return self ? windows_finish(self, request, request_vocabulary(request, BYTE_VOCABULARY))
                : NULL;
}
