/* What modules/curl exports: single HTTP requests, and the hashes that verify downloads. */
#ifndef AMPKIT_TRAIN_HUB_TRANSPORT_H
#define AMPKIT_TRAIN_HUB_TRANSPORT_H

#include <ampkit/core.h>

enum { HTTP_URL_BYTES = 8192, HTTP_FIELD_BYTES = 256, DIGEST_HEX_BYTES = 65 };

/* Headers are in printable ASCII, cut to fit, and empty where absent. */
typedef struct http_reply {
    long status;
    char commit[HTTP_FIELD_BYTES], etag[HTTP_FIELD_BYTES], linked_etag[HTTP_FIELD_BYTES];
    char size[HTTP_FIELD_BYTES], linked_size[HTTP_FIELD_BYTES], range[HTTP_FIELD_BYTES];
    char error_code[HTTP_FIELD_BYTES], error_message[HTTP_FIELD_BYTES];
    char redirect[HTTP_URL_BYTES];  /* absolute; it is not followed */
    char failure[HTTP_FIELD_BYTES]; /* why the request did not complete */
} http_reply;

typedef struct http_request {
    const char *url;
    const char *token; /* may be NULL */
    int64_t offset;    /* of the first byte wanted */
    long timeout;      /* in seconds, for connecting and for a stall */
    /* Gets the body of a 200 or 206 reply in pieces, and empty ones while waiting. False stops the
     * request. NULL makes it a HEAD request. */
    bool (*receive)(void *context, const http_reply *reply, const char *data, size_t size);
    void *context;
} http_request;

typedef struct hub_transport {
    /* A client keeps its connections between requests. NULL without memory. */
    void *(*open)(void);
    void (*close)(void *client);
    /* False if the reply did not arrive whole. */
    bool (*send)(void *client, const http_request *request, http_reply *reply);
    /* The hash of `prefix` and a file's contents, by "SHA1" or "SHA256". False if it fails. */
    bool (*digest)(const char *algorithm, const void *prefix, size_t prefix_size, int file,
                   char hex[DIGEST_HEX_BYTES]);
} hub_transport;

AMP_API extern const hub_transport ampkit_hub_transport;

#endif
