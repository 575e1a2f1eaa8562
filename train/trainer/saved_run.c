#include "trainer/saved_run.h"

#include "base/text.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#define PREFIX "train."
/* Metadata must be UTF-8, and a path need not be. */
#define HEX_SUFFIX "_in_hex"

struct amp_saved_run {
    amp_handle handle;
    string_list settings; /* as metadata, with the hex decoded */
};

const char *find_setting(const string_list *metadata, const char *name)
{
    for (int64_t i = 0; i + 1 < metadata->count; i += 2)
        if (strcmp(metadata->items[i] + strlen(PREFIX), name) == 0)
            return metadata->items[i + 1];
    return NULL;
}

static amp_status add_pair(string_list *metadata, const amp_text *key, const amp_text *value)
{
    bool is_added = key && value && string_list_add(metadata, key->data) &&
                    string_list_add(metadata, value->data);
    return is_added ? AMP_OK : last_error();
}

static bool is_utf8(const char *value)
{
    json_t *text = json_string(value);
    json_decref(text);
    return text != NULL;
}

static amp_text *to_hex(const char *bytes)
{
    amp_text *hex = text_new("", 0);
    for (char digits[3]; *bytes; bytes++)
        text_append(hex, digits, snprintf(digits, sizeof digits, "%02x", (unsigned char)*bytes));
    return hex;
}

static amp_text *from_hex(const char *hex)
{
    amp_text *bytes = text_new("", 0);
    for (; hex[0] && hex[1]; hex += 2)
        text_append(bytes, &(char){(char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16)}, 1);
    return bytes;
}

amp_status add_setting(string_list *metadata, const char *name, const char *value)
{
    const amp_text *in_hex = text_format("%s" HEX_SUFFIX, name);
    if (!in_hex || find_setting(metadata, name) || find_setting(metadata, in_hex->data))
        return amp_error_stuck();
    bool is_text = is_utf8(value);
    return add_pair(metadata, text_format(PREFIX "%s%s", name, is_text ? "" : HEX_SUFFIX),
                    is_text ? text_format("%s", value) : to_hex(value));
}

static void read_setting(amp_saved_run *self, const char *key, const char *value)
{
    const char *suffix = strstr(key, HEX_SUFFIX);
    if (suffix && strcmp(suffix, HEX_SUFFIX) == 0)
        add_pair(&self->settings, text_new(key, suffix - key), from_hex(value));
    else
        add_pair(&self->settings, text_format("%s", key), text_format("%s", value));
}

static void destroy(void *self)
{
    string_list_free(&((amp_saved_run *)self)->settings);
}

amp_saved_run *amp_saved_run_open(const char *path)
{
    amp_scope scope = amp_scope_begin();
    const char *const *pair = amp_safetensors_metadata(amp_safetensors_open(path));
    amp_saved_run *self = pair ? amp_handle_new(sizeof *self, destroy) : NULL;
    for (; self && pair[0]; pair += 2)
        if (strncmp(pair[0], PREFIX, strlen(PREFIX)) == 0)
            read_setting(self, pair[0], pair[1]);
    return amp_scope_return(scope, self);
}

const char *amp_saved_run_setting(const amp_saved_run *run, const char *name)
{
    return CHECK_HANDLE(run) == AMP_OK && CHECK_POINTER(name) == AMP_OK
               ? find_setting(&run->settings, name)
               : NULL;
}
