#include "hub/names.h"

#include "base/support.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum { MAX_NAME_PART = 96 };

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcasecmp(text + length - end_length, end) == 0;
}

static bool is_name_part(const char *part, size_t length)
{
    return length > 0 && length <= MAX_NAME_PART && strspn(part, NAME_CHARACTERS) == length &&
           !strchr("-.", part[0]) && !strchr("-.", part[length - 1]);
}

bool hub_is_model_name(const char *name)
{
    static const char *const extensions[] = {".safetensors", ".json", ".jsonl", ".bin",   ".pt",
                                             ".pth",         ".ckpt", ".gguf",  ".onnx",  ".npz",
                                             ".txt",         ".gz",   ".git",   ".jinja", ".model"};
    for (int32_t i = 0; i < COUNT_OF(extensions); i++)
        if (ends_with(name, extensions[i]))
            return false;
    if (strstr(name, "--") || strstr(name, ".."))
        return false;
    const char *slash = strchr(name, '/');
    if (!slash)
        return is_name_part(name, strlen(name));
    return is_name_part(name, (size_t)(slash - name)) && is_name_part(slash + 1, strlen(slash + 1));
}

bool hub_is_revision(const char *revision)
{
    if (strlen(revision) > NAME_MAX)
        return false;
    bool starts_part = true;
    for (const unsigned char *at = (const unsigned char *)revision; *at; at++) {
        if (*at <= ' ' || *at == '\\' || (starts_part && (*at == '.' || *at == '/')))
            return false;
        starts_part = *at == '/';
    }
    return !starts_part;
}

bool hub_is_shard_name(const char *name)
{
    return name && name[0] != '.' && strlen(name) <= NAME_MAX &&
           strspn(name, NAME_CHARACTERS) == strlen(name) && ends_with(name, ".safetensors");
}

bool hub_is_hash(const char *text, size_t digits)
{
    return strlen(text) == digits && strspn(text, "0123456789abcdef") == digits;
}
