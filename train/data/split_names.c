#include "data/split_names.h"

#include "base/folders.h"
#include "base/json.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const training_words[] = {"train", "training", NULL};
static const char *const held_out_words[] = {"test",       "testing", "val",  "valid",
                                             "validation", "dev",     "eval", NULL};

/* What follows the first of `words` in `name`, or NULL. */
static const char *find_word(const char *name, const char *const *words, const char **start)
{
    for (size_t length = 0; *name; name += length + (length == 0)) {
        length = strspn(name, LETTERS);
        for (const char *const *word = words; *word; word++)
            if (length == strlen(*word) && strncasecmp(name, *word, length) == 0) {
                *start = name;
                return name + length;
            }
    }
    return NULL;
}

/* What the splits' names share: all before the word, and what follows it up to an extension, a
 * slash or a shard's number. False if `name` has none of `words`. */
static bool shared_part(const char *name, const char *const *words, file_path *part)
{
    const char *start = NULL, *rest = find_word(name, words, &start);
    if (!rest)
        return false;
    *part = format_path("%.*s/%.*s", (int)(start - name), name, (int)strcspn(rest, "./0123456789"),
                        rest);
    size_t length = strlen(part->text);
    while (part->text[length - 1] != '/' && ispunct((unsigned char)part->text[length - 1]))
        part->text[--length] = '\0';
    return true;
}

/* `training` gets the index of a training file for each shared part. */
static amp_status find_pair(const file_list *files, size_t skipped, json_t *training)
{
    file_path part;
    for (int64_t i = files->count - 1; i >= 0; i--)
        if (shared_part(files->paths[i] + skipped, training_words, &part) &&
            json_object_set_new_nocheck(training, part.text, json_integer(i)) != 0)
            return FAIL(AMP_ERR_MEMORY, "out of memory for a folder's names");
    for (int64_t i = 0; i < files->count; i++) {
        const json_t *twin = shared_part(files->paths[i] + skipped, held_out_words, &part)
                                 ? json_object_get(training, part.text)
                                 : NULL;
        if (twin)
            return FAIL(AMP_ERR_FORMAT,
                        "%s: seems to be held out from %s; name the one that is meant, or give "
                        "`format` to read the whole folder",
                        files->paths[i], files->paths[json_integer_value(twin)]);
    }
    return AMP_OK;
}

amp_status refuse_mixed_splits(const file_list *files, const char *folder)
{
    json_t *training = json_object();
    amp_status status = find_pair(files, strlen(folder), training);
    json_decref(training);
    return status;
}
