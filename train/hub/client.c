/* The hub's protocol: a file's URL, redirects, the token, and what replies mean. */
#include "hub/repo.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MAX_REDIRECTS = 10, MAX_LOOKUPS = 3, FIRST_PAUSE_MS = 100 };

amp_status hub_set_problem(hub_repo *repo, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(repo->problem, sizeof repo->problem, format, arguments);
    va_end(arguments);
    return AMP_ERR_IO;
}

bool hub_is_transient(long status)
{
    return status < 300 || status == 408 || status == 429 || status >= 500;
}

void hub_back_off(int32_t failures)
{
    long milliseconds = (long)FIRST_PAUSE_MS << 2 * failures;
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

static amp_status connect_client(hub_repo *repo)
{
    if (repo->client)
        return AMP_OK;
    repo->transport = amp_optional_symbol("curl", "ampkit_hub_transport");
    if (!repo->transport) {
        hub_set_problem(repo, "downloads need libcurl: %s", amp_error_message());
        amp_error_clear();
        return AMP_ERR_IO;
    }
    repo->client = repo->transport->open();
    return repo->client ? AMP_OK : FAIL(AMP_ERR_MEMORY, "out of memory for an HTTP client");
}

void hub_disconnect(hub_repo *repo)
{
    if (repo->client)
        repo->transport->close(repo->client);
    repo->client = NULL;
}

/* ---- URLs ---- */

/* The length of "scheme://host:port". */
static size_t origin_length(const char *url)
{
    const char *host = strstr(url, "://");
    return host ? (size_t)(host + 3 - url) + strcspn(host + 3, "/") : 0;
}

/* Another spelling of the same origin counts as another, which errs on the safe side. */
static bool have_same_origin(const char *url, const char *other)
{
    size_t length = origin_length(url);
    return length == origin_length(other) && strncasecmp(url, other, length) == 0;
}

static bool is_https(const char *url)
{
    return strncasecmp(url, "https://", strlen("https://")) == 0;
}

/* For messages, and so without any "user:password@". */
static const char *hub_host(const hub_repo *repo)
{
    const char *url = repo->settings.endpoint, *at = memrchr(url, '@', origin_length(url));
    return at ? at + 1 : strstr(url, "://") + 3;
}

static void format_url(const hub_repo *repo, const char *file, char url[HTTP_URL_BYTES])
{
    char escaped[3 * NAME_MAX + 1] = "", *end = escaped;
    const char *revision = repo->commit[0] ? repo->commit : repo->options.revision;
    for (const unsigned char *at = (const unsigned char *)revision; *at; at++) {
        bool is_plain = (isascii(*at) && isalnum(*at)) || strchr("-._~", *at);
        end += is_plain ? snprintf(end, 2, "%c", *at) : snprintf(end, 4, "%%%02X", *at);
    }
    snprintf(url, HTTP_URL_BYTES, "%s/%s/resolve/%s/%s", repo->settings.endpoint, repo->name,
             escaped, file);
}

/* ---- Requests ---- */

static void inherit(char field[HTTP_FIELD_BYTES], const char earlier[HTTP_FIELD_BYTES])
{
    if (earlier[0])
        memcpy(field, earlier, HTTP_FIELD_BYTES);
}

/* The hub describes a file in its redirect, and what the storage behind it says counts for less. */
static amp_status send_following_redirects(hub_repo *repo, const char *file, http_request request,
                                           http_reply *reply)
{
    TRY(connect_client(repo));
    char url[HTTP_URL_BYTES];
    format_url(repo, file, url);
    request.url = url;
    request.token = repo->settings.token[0] ? repo->settings.token : NULL;
    http_reply earlier = {0};
    for (int32_t hop = 0; hop <= MAX_REDIRECTS; hop++) {
        if (!repo->transport->send(repo->client, &request, reply))
            return hub_set_problem(repo, "%s cannot be reached: %s", hub_host(repo),
                                   reply->failure);
        inherit(reply->commit, earlier.commit);
        inherit(reply->linked_etag, earlier.linked_etag);
        inherit(reply->linked_size, earlier.linked_size);
        bool is_described = !request.receive && reply->linked_etag[0] && reply->linked_size[0];
        if (!reply->redirect[0] || is_described)
            return AMP_OK;
        if (is_https(url) && !is_https(reply->redirect))
            return hub_set_problem(repo, "%s redirects away from https", hub_host(repo));
        if (!have_same_origin(reply->redirect, repo->settings.endpoint))
            request.token = NULL;
        memcpy(url, reply->redirect, sizeof url);
        earlier = *reply;
    }
    return hub_set_problem(repo, "%s redirects too often", hub_host(repo));
}

static amp_status describe_refusal(hub_repo *repo, const char *file, const http_reply *reply)
{
    const char *host = hub_host(repo), *code = reply->error_code;
    bool has_token = repo->settings.token[0];
    if (strcmp(code, "GatedRepo") == 0)
        return hub_set_problem(repo, "the model on %s is gated: accept its terms there%s", host,
                               has_token ? ", with the account of your token"
                                         : ", and set HF_TOKEN");
    if (strcmp(code, "RevisionNotFound") == 0)
        return hub_set_problem(repo, "the model on %s has no revision \"%s\"", host,
                               repo->options.revision);
    if (strcmp(code, "RepoNotFound") == 0 || (reply->status == 401 && !has_token))
        return hub_set_problem(repo, "%s has no such model%s", host,
                               has_token ? " that your token may read"
                                         : " (a private one needs HF_TOKEN)");
    if (reply->status == 401)
        return hub_set_problem(repo, "%s does not accept your token", host);
    return hub_set_problem(repo, "%s answers with HTTP %ld for %s%s%s", host, reply->status, file,
                           reply->error_message[0] ? ": " : "", reply->error_message);
}

amp_status hub_get(hub_repo *repo, const char *file, http_request request, http_reply *reply)
{
    request.timeout = repo->settings.download_timeout;
    TRY(send_following_redirects(repo, file, request, reply));
    return reply->status == 200 || reply->status == 206 ? AMP_OK
                                                        : describe_refusal(repo, file, reply);
}

/* ---- What a reply says of a file ---- */

static amp_status malformed(const hub_repo *repo, const char *file, const char *what,
                            const char *value)
{
    return FAIL(AMP_ERR_FORMAT, "%s: %s gives no valid %s for %s, but \"%s\"", repo->name,
                hub_host(repo), what, file, value);
}

static amp_status read_commit(hub_repo *repo, const char *file, const http_reply *reply)
{
    bool is_known = repo->commit[0];
    if (is_known && !reply->commit[0])
        return AMP_OK;
    if (!hub_is_hash(reply->commit, SHA1_DIGITS) ||
        (is_known && strcmp(reply->commit, repo->commit) != 0))
        return malformed(repo, file, "commit", reply->commit);
    memcpy(repo->commit, reply->commit, sizeof repo->commit);
    return AMP_OK;
}

static amp_status read_hash(const hub_repo *repo, const http_reply *reply, hub_file *file)
{
    const char *etag = reply->linked_etag[0] ? reply->linked_etag : reply->etag;
    const char *start = etag + (strncmp(etag, "W/", 2) == 0 ? 2 : 0);
    start += *start == '"';
    char hash[HTTP_FIELD_BYTES];
    snprintf(hash, sizeof hash, "%.*s", (int)strcspn(start, "\""), start);
    if (!hub_is_hash(hash, SHA1_DIGITS) && !hub_is_hash(hash, SHA256_DIGITS))
        return malformed(repo, file->name, "hash", etag);
    memcpy(file->hash, hash, strlen(hash) + 1);
    return AMP_OK;
}

static amp_status read_size(const hub_repo *repo, const http_reply *reply, hub_file *file)
{
    const char *text = reply->linked_size[0] ? reply->linked_size : reply->size;
    char *end = NULL;
    errno = 0;
    file->size = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        return malformed(repo, file->name, "size", text);
    return AMP_OK;
}

static amp_status read_reply(hub_repo *repo, const http_reply *reply, hub_file *file)
{
    if (reply->status == 404 && !reply->error_code[0]) {
        file->presence = HUB_NOT_FOUND;
        return AMP_OK;
    }
    if (reply->status == 404 && strcmp(reply->error_code, "EntryNotFound") == 0) {
        file->presence = HUB_ABSENT;
        return reply->commit[0] ? read_commit(repo, file->name, reply) : AMP_OK;
    }
    if (reply->status != 200 && !reply->redirect[0])
        return describe_refusal(repo, file->name, reply);
    /* Such as the login page of a guest network. */
    if (!repo->commit[0] && !reply->commit[0])
        return hub_set_problem(repo, "%s does not answer as a hub does", hub_host(repo));
    file->presence = HUB_PRESENT;
    TRY(read_commit(repo, file->name, reply));
    TRY(read_hash(repo, reply, file));
    return read_size(repo, reply, file);
}

amp_status hub_look_up(hub_repo *repo, hub_file *file)
{
    const http_request request = {.timeout = repo->settings.lookup_timeout};
    http_reply reply;
    for (int32_t failures = 0;; failures++) {
        TRY(send_following_redirects(repo, file->name, request, &reply));
        if (reply.status == 200 || !hub_is_transient(reply.status) || failures + 1 == MAX_LOOKUPS)
            return read_reply(repo, &reply, file);
        hub_back_off(failures);
    }
}

/* The hub names the commit even for a file that is absent, but a mirror may not. */
amp_status hub_find_commit(hub_repo *repo)
{
    static const char *const usual[] = {"config.json", "adapter_config.json", "tokenizer.json"};
    for (int32_t i = 0; i < COUNT_OF(usual) && !repo->commit[0]; i++)
        TRY(hub_look_up(repo, &(hub_file){.name = usual[i]}));
    if (repo->commit[0])
        return AMP_OK;
    bool is_main = strcmp(repo->options.revision, "main") == 0;
    return hub_set_problem(repo, "%s has no such model%s", hub_host(repo),
                           is_main ? "" : " or revision");
}
