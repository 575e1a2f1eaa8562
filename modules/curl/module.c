/* hub/transport.h, on libcurl and libcrypto. */
#include "hub/transport.h"

#include <curl/curl.h>
#include <openssl/evp.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define TEXT_OF(value) #value
#define VERSION(major, minor) TEXT_OF(major) "." TEXT_OF(minor)

enum { BUFFER_BYTES = 1 << 18, MAX_IGNORED_BYTES = 1 << 16 };

/* ---- Certificates ---- */

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* libcurl reads none of these variables itself. A copy that is bundled in a wheel also knows only
 * the path of the distribution that built it. */
static const char *certificate_file(void)
{
    static const char *const variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE",
                                            "REQUESTS_CA_BUNDLE"};
    static const char *const usual_paths[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem", /* SUSE */
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (variable(variables[i]))
            return variable(variables[i]);
    for (size_t i = 0; i < LENGTH(usual_paths); i++)
        if (access(usual_paths[i], R_OK) == 0)
            return usual_paths[i];
    return NULL;
}

static void set_certificates(CURL *curl)
{
    const char *file = certificate_file(), *folder = variable("SSL_CERT_DIR");
    if (file || folder)
        curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    if (folder)
        curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
}

/* ---- Requests ---- */

typedef struct transfer {
    const http_request *request;
    http_reply *reply;
    size_t ignored_bytes; /* of the body of an error or a redirect */
} transfer;

static void copy_field(char field[HTTP_FIELD_BYTES], const char *value, const char *end)
{
    while (value < end && (unsigned char)*value <= ' ')
        value++;
    while (value < end && (unsigned char)end[-1] <= ' ')
        end--;
    size_t size = 0;
    for (; value < end && size + 1 < HTTP_FIELD_BYTES; value++)
        field[size++] = (char)(*value >= ' ' && *value <= '~' ? *value : '?');
    field[size] = '\0';
}

static size_t on_header(char *line, size_t one, size_t size, void *context)
{
    http_reply *reply = ((transfer *)context)->reply;
    const struct {
        const char *name;
        char *field;
    } headers[] = {
        {"X-Repo-Commit:", reply->commit},      {"ETag:", reply->etag},
        {"X-Linked-ETag:", reply->linked_etag}, {"Content-Length:", reply->size},
        {"X-Linked-Size:", reply->linked_size}, {"Content-Range:", reply->range},
        {"X-Error-Code:", reply->error_code},   {"X-Error-Message:", reply->error_message},
    };
    /* A proxy's reply, or an interim one, may come first. */
    if (size > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0) {
        char status_line[HTTP_FIELD_BYTES];
        copy_field(status_line, line, line + size);
        *reply = (http_reply){.status = strtol(status_line + strcspn(status_line, " "), NULL, 10)};
    }
    for (size_t i = 0; i < LENGTH(headers); i++) {
        size_t length = strlen(headers[i].name);
        if (size >= length && strncasecmp(line, headers[i].name, length) == 0)
            copy_field(headers[i].field, line + length, line + size);
    }
    return one * size;
}

static size_t on_body(char *data, size_t one, size_t size, void *context)
{
    transfer *self = context;
    const http_request *request = self->request;
    if (request->receive && (self->reply->status == 200 || self->reply->status == 206))
        return request->receive(request->context, self->reply, data, size) ? one * size : 0;
    self->ignored_bytes += size;
    return self->ignored_bytes > MAX_IGNORED_BYTES ? 0 : size;
}

static int on_wait(void *context, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                   curl_off_t uploaded)
{
    (void)total, (void)done, (void)upload_total, (void)uploaded;
    const transfer *self = context;
    const http_request *request = self->request;
    return request->receive && !request->receive(request->context, self->reply, NULL, 0);
}

static void set_connection(CURL *curl, const http_request *request)
{
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, request->timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, request->timeout);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl_easy_setopt(curl, CURLOPT_USERAGENT,
                     "ampkit/" VERSION(AMP_VERSION_MAJOR, AMP_VERSION_MINOR));
    set_certificates(curl);
}

static void set_callbacks(CURL *curl, transfer *self)
{
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_wait);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_NOBODY, self->request->receive ? 0L : 1L);
}

/* NULL without memory. Sizes and ranges must be those of the file, so nothing is compressed. */
static struct curl_slist *request_headers(const http_request *request)
{
    char line[HTTP_URL_BYTES];
    struct curl_slist *headers = curl_slist_append(NULL, "Accept-Encoding: identity");
    bool whole = headers != NULL;
    if (whole && request->offset > 0) {
        snprintf(line, sizeof line, "Range: bytes=%lld-", (long long)request->offset);
        whole = curl_slist_append(headers, line) != NULL;
    }
    if (whole && request->token) {
        snprintf(line, sizeof line, "Authorization: Bearer %s", request->token);
        whole = curl_slist_append(headers, line) != NULL;
    }
    if (whole)
        return headers;
    curl_slist_free_all(headers);
    return NULL;
}

static bool send_request(void *curl, const http_request *request, http_reply *reply)
{
    char detail[CURL_ERROR_SIZE] = "";
    transfer self = {.request = request, .reply = reply};
    *reply = (http_reply){0};
    struct curl_slist *headers = request_headers(request);
    set_connection(curl, request);
    set_callbacks(curl, &self);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode result = headers ? curl_easy_perform(curl) : CURLE_OUT_OF_MEMORY;

    char *redirect = NULL;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect && strlen(redirect) < sizeof reply->redirect)
        memcpy(reply->redirect, redirect, strlen(redirect) + 1);
    const char *failure = detail[0] ? detail : curl_easy_strerror(result);
    copy_field(reply->failure, failure, failure + strlen(failure));
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    return result == CURLE_OK || self.ignored_bytes > MAX_IGNORED_BYTES;
}

static void initialize(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void *open_client(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    return curl_easy_init();
}

static void close_client(void *curl)
{
    curl_easy_cleanup(curl);
}

/* ---- Hashes ---- */

static bool hash_contents(EVP_MD_CTX *hash, int file)
{
    char *buffer = malloc(BUFFER_BYTES);
    bool ok = buffer != NULL;
    for (off_t offset = 0; ok;) {
        ssize_t got = pread(file, buffer, BUFFER_BYTES, offset);
        if (got == 0)
            break;
        ok = got > 0 ? EVP_DigestUpdate(hash, buffer, (size_t)got) == 1 : errno == EINTR;
        offset += got > 0 ? got : 0;
    }
    free(buffer);
    return ok;
}

static bool digest(const char *algorithm, const void *prefix, size_t prefix_size, int file,
                   char hex[DIGEST_HEX_BYTES])
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool ok = hash && EVP_DigestInit_ex(hash, EVP_get_digestbyname(algorithm), NULL) &&
              EVP_DigestUpdate(hash, prefix, prefix_size) && hash_contents(hash, file) &&
              EVP_DigestFinal_ex(hash, bytes, &size) && 2 * size < DIGEST_HEX_BYTES;
    EVP_MD_CTX_free(hash);
    for (size_t i = 0; ok && i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    return ok;
}

const hub_transport ampkit_hub_transport = {open_client, close_client, send_request, digest};
