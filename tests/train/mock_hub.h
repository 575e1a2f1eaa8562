/* A hub on the loopback address, with a second port for its storage. One test file includes it. */
#ifndef AMPKIT_TESTS_MOCK_HUB_H
#define AMPKIT_TESTS_MOCK_HUB_H

#include "support/check.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define COMMIT "0123456789012345678901234567890123456789"
#define NEXT_COMMIT "abcdefabcdefabcdefabcdefabcdefabcdefabcd"

enum { HUB_PORT, STORAGE_PORT, CLOSED_PORT, PORTS, MAX_MOCK_FILES = 8 };

typedef struct mock_file {
    const char *name, *contents;
    char hash[80];
    long long size; /* as announced */
    bool is_large;  /* has a SHA-256, and is behind a redirect to the storage */
} mock_file;

/* A test sets these between calls. */
static struct {
    mock_file files[MAX_MOCK_FILES];
    int file_count;
    const char *commit;
    const char *refusal; /* a status and headers, for every request */
    bool is_mirror;      /* its 404 has no headers */
    bool ignores_ranges;
    size_t cut_after;             /* breaks the connection after so many bytes of a body */
    atomic_int busy_replies;      /* so many requests get a 503 */
    atomic_int large_bodies_left; /* after which the storage refuses */

    atomic_int requests, hub_tokens, storage_tokens, storage_requests;
    atomic_long large_bytes_sent;
    char last_target[512];
} mock;

static int sockets[PORTS], ports[PORTS];
static pthread_t server;

/* coreutils gives the hashes, so that they owe nothing to the code under test. */
static mock_file *mock_add(const char *name, const char *contents, bool is_large)
{
    mock_file *file = &mock.files[mock.file_count++];
    *file = (mock_file){name, contents, "", (long long)strlen(contents), is_large};
    FILE *input = fopen("to-hash", "w");
    if (!is_large)
        fprintf(input, "blob %zu%c", strlen(contents), 0);
    fputs(contents, input);
    fclose(input);
    /* NOLINTNEXTLINE(cert-env33-c): the commands are fixed */
    FILE *output = popen(is_large ? "sha256sum to-hash" : "sha1sum to-hash", "r");
    assert_int_equal(fscanf(output, "%79s", file->hash), 1);
    pclose(output);
    unlink("to-hash");
    return file;
}

#define REPLY(client, ...)                                                                         \
    do {                                                                                           \
        char head_[1024];                                                                          \
        int size_ = snprintf(head_, sizeof head_, __VA_ARGS__);                                    \
        send(client, head_, (size_t)size_, MSG_NOSIGNAL);                                          \
    } while (0)
#define END "Connection: close\r\n\r\n"
#define EMPTY "Content-Length: 0\r\n" END

static void send_file(int client, const char *request, const mock_file *file, bool from_storage)
{
    const char *range = mock.ignores_ranges ? NULL : strstr(request, "Range: bytes=");
    size_t size = strlen(file->contents);
    size_t start = range ? strtoul(range + strlen("Range: bytes="), NULL, 10) : 0;
    REPLY(client, "HTTP/1.1 %s\r\nETag: W/\"%s\"\r\nContent-Length: %zu\r\n",
          range ? "206 Partial" : "200 OK", from_storage ? "of-the-storage" : file->hash,
          size - start);
    if (range)
        REPLY(client, "Content-Range: bytes %zu-%zu/%zu\r\n", start, size - 1, size);
    REPLY(client, END);
    if (request[0] == 'H')
        return;
    size -= start;
    size = mock.cut_after && size > mock.cut_after ? mock.cut_after : size;
    mock.large_bytes_sent += from_storage ? (long)size : 0;
    send(client, file->contents + start, size, MSG_NOSIGNAL);
}

static void answer_as_hub(int client, const char *request, const char *target,
                          const mock_file *file)
{
    const char *commit = strstr(target, "/" COMMIT "/") ? COMMIT : mock.commit;
    if (mock.refusal)
        REPLY(client, "HTTP/1.1 %s\r\n" EMPTY, mock.refusal);
    else if (mock.busy_replies > 0 && mock.busy_replies--)
        REPLY(client, "HTTP/1.1 503 Busy\r\n" EMPTY);
    else if (!file && mock.is_mirror)
        REPLY(client, "HTTP/1.1 404 No\r\n" EMPTY);
    else if (!file)
        REPLY(client,
              "HTTP/1.1 404 No\r\nX-Error-Code: EntryNotFound\r\nX-Repo-Commit: %s\r\n" EMPTY,
              commit);
    else if (file->is_large)
        REPLY(client,
              "HTTP/1.1 302 Found\r\nX-Repo-Commit: %s\r\nX-Linked-ETag: \"%s\"\r\n"
              "X-Linked-Size: %lld\r\nLocation: http://127.0.0.1:%d/%s\r\n" EMPTY,
              commit, file->hash, file->size, ports[STORAGE_PORT], file->name);
    else if (strstr(target, "/resolve/"))
        REPLY(client, "HTTP/1.1 307 Moved\r\nX-Repo-Commit: %s\r\nLocation: /small/%s\r\n" EMPTY,
              commit, file->name);
    else
        send_file(client, request, file, false);
}

static void answer(int client, int port)
{
    char request[4096] = "", target[sizeof mock.last_target] = "";
    for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
        ssize_t got = recv(client, request + size, sizeof request - 1 - size, 0);
        if (got <= 0)
            return;
        size += (size_t)got;
    }
    sscanf(request, "%*s %511s", target);
    const mock_file *file = NULL;
    for (int i = 0; i < mock.file_count; i++)
        if (strcmp(strrchr(target, '/') + 1, mock.files[i].name) == 0)
            file = &mock.files[i];
    mock.requests++;
    memcpy(mock.last_target, target, sizeof target);
    if (port == HUB_PORT) {
        mock.hub_tokens += strstr(request, "Authorization: Bearer secret\r\n") != NULL;
        answer_as_hub(client, request, target, file);
        return;
    }
    mock.storage_requests++;
    mock.storage_tokens += strstr(request, "secret") != NULL;
    if (file && mock.large_bodies_left-- > 0)
        send_file(client, request, file, true);
    else
        REPLY(client, "HTTP/1.1 403 No\r\n" EMPTY);
}

static void *serve(void *unused)
{
    struct pollfd waiting[] = {{sockets[HUB_PORT], POLLIN, 0}, {sockets[STORAGE_PORT], POLLIN, 0}};
    while (poll(waiting, 2, -1) > 0) {
        int port = waiting[HUB_PORT].revents ? HUB_PORT : STORAGE_PORT;
        int client = accept4(sockets[port], NULL, NULL, SOCK_CLOEXEC);
        if (client < 0)
            break;
        answer(client, port);
        shutdown(client, SHUT_WR);
        close(client);
    }
    return unused;
}

static int mock_start(void **state __attribute__((unused)))
{
    for (int i = 0; i < PORTS; i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        sockets[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (sockets[i] < 0 || bind(sockets[i], (void *)&address, size) != 0 ||
            getsockname(sockets[i], (void *)&address, &size) != 0 ||
            (i != CLOSED_PORT && listen(sockets[i], SOMAXCONN) != 0))
            return -1;
        ports[i] = ntohs(address.sin_port);
    }
    return pthread_create(&server, NULL, serve, NULL);
}

static int mock_stop(void **state __attribute__((unused)))
{
    shutdown(sockets[HUB_PORT], SHUT_RDWR);
    return pthread_join(server, NULL);
}

#endif
