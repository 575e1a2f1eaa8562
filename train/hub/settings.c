#include "hub/settings.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT = 10, MAX_TIMEOUT = 86400, PASSWD_BYTES = 4096 };

/* The first of the two that is set and not empty. */
static const char *variable(const char *name, const char *older_name)
{
    const char *value = getenv(name);
    if ((!value || !*value) && older_name)
        value = getenv(older_name);
    return value && *value ? value : NULL;
}

static bool is_true(const char *value)
{
    static const char *const words[] = {"1", "on", "yes", "true"};
    for (int32_t i = 0; value && i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

static long timeout(const char *name)
{
    const char *value = variable(name, NULL);
    long seconds = value ? strtol(value, NULL, 10) : 0;
    return seconds > 0 ? (long)min_int(seconds, MAX_TIMEOUT) : DEFAULT_TIMEOUT;
}

/* A Dockerfile or a service's file leaves "~" as it is. */
static file_path expand_home(const char *path)
{
    if (path[0] != '~' || (path[1] && path[1] != '/'))
        return format_path("%s", path);
    const char *home = variable("HOME", NULL);
    char strings[PASSWD_BYTES];
    struct passwd user, *found = NULL;
    if (!home && getpwuid_r(getuid(), &user, strings, sizeof strings, &found) == 0 && found)
        home = user.pw_dir;
    return format_path("%s%s", home ? home : "", path + 1);
}

/* The path that a variable gives, or else that of `entry` in HF_HOME. */
static file_path locate(const char *given, const char *entry)
{
    const char *home = variable("HF_HOME", NULL), *caches = variable("XDG_CACHE_HOME", NULL);
    if (given)
        return expand_home(given);
    if (home)
        return expand_home(format_path("%s/%s", home, entry).text);
    return expand_home(format_path("%s/huggingface/%s", caches ? caches : "~/.cache", entry).text);
}

static amp_status read_cache(hub_settings *self)
{
    char here[PATH_MAX];
    self->cache = locate(variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub");
    if (self->cache.text[0] == '/')
        return AMP_OK;
    if (!getcwd(here, sizeof here))
        return FAIL_ERRNO(self->cache.text, "cannot be opened");
    self->cache = format_path("%s/%s", here, self->cache.text);
    return AMP_OK;
}

static amp_status read_endpoint(hub_settings *self)
{
    const char *url = variable("HF_ENDPOINT", NULL);
    url = url ? url : "https://huggingface.co";
    size_t length = strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;
    snprintf(self->endpoint, sizeof self->endpoint, "%.*s", (int)length, url);
    if (length >= sizeof self->endpoint ||
        (strncasecmp(self->endpoint, "https://", strlen("https://")) != 0 &&
         strncasecmp(self->endpoint, "http://", strlen("http://")) != 0))
        return FAIL(AMP_ERR_ARGUMENT, "HF_ENDPOINT must be a URL that starts with https:// or "
                                      "http://");
    return AMP_OK;
}

/* Messages name where a token came from, and never the token. */
static amp_status set_token(hub_settings *self, const char *text, const char *source)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF", space[] = " \t\r\n";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    text += strspn(text, space);
    size_t length = 0;
    while (isascii((unsigned char)text[length]) && isgraph((unsigned char)text[length]))
        length++;
    if (length >= sizeof self->token || text[length + strspn(text + length, space)])
        return FAIL(AMP_ERR_ARGUMENT, "%s: is no token, which is one word of ASCII", source);
    snprintf(self->token, sizeof self->token, "%.*s", (int)length, text);
    return AMP_OK;
}

static amp_status read_token(hub_settings *self)
{
    if (self->offline || is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", NULL)))
        return AMP_OK;
    const char *given = variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN");
    if (given)
        return set_token(self, given, "HF_TOKEN");
    /* It may be empty, or another user's in a shared HF_HOME. Public models need none. */
    file_path path = locate(variable("HF_TOKEN_PATH", NULL), "token");
    FILE *file = fopen(path.text, "re");
    if (!file)
        return AMP_OK;
    char text[2 * HUB_SETTING_BYTES];
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return set_token(self, text, path.text);
}

amp_status hub_settings_read(hub_settings *self)
{
    *self = (hub_settings){
        .offline = is_true(variable("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")),
        .lookup_timeout = timeout("HF_HUB_ETAG_TIMEOUT"),
        .download_timeout = timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
    };
    TRY(read_cache(self));
    TRY(read_endpoint(self));
    return read_token(self);
}
