/* A file holds the identity and the text, each with its NUL, then the binary and its hash. Drivers
 * may crash on a damaged binary, so all of that is checked before one sees it. */
#include "gpu/host/disk_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH_START 0xCBF29CE484222325U
enum { MAX_FILE_BYTES = 64 << 20 };

/* FNV-1a. */
static uint64_t hash_more(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001B3U;
    return hash;
}

/* False if there is no cache. */
static bool find_path(char *path, const char *name, const char *identity, const char *text)
{
    const char *base = secure_getenv("AMPKIT_KERNEL_CACHE"), *below = "";
    if (base && strcmp(base, "0") == 0)
        return false;
    if (!base || !base[0]) {
        base = secure_getenv("XDG_CACHE_HOME");
        below = "/ampkit/kernels";
        if (!base || base[0] != '/') {
            base = secure_getenv("HOME");
            below = "/.cache/ampkit/kernels";
        }
    }
    uint64_t hash =
        hash_more(hash_more(HASH_START, identity, strlen(identity)), text, strlen(text));
    return base && base[0] &&
           snprintf(path, PATH_MAX, "%s%s/%s-%016" PRIx64, base, below, name, hash) < PATH_MAX;
}

/* Only a file of the user's own: it holds code to run. */
static gpu_binary read_file(const char *path)
{
    gpu_binary contents = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return contents;
    struct stat facts;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == geteuid() &&
        facts.st_size > 0 && facts.st_size <= MAX_FILE_BYTES)
        contents.bytes = malloc((size_t)facts.st_size);
    if (contents.bytes && read(file, contents.bytes, (size_t)facts.st_size) == facts.st_size)
        contents.size = (size_t)facts.st_size;
    close(file);
    return contents;
}

gpu_binary disk_cache_read(const char *name, const char *identity, const char *text)
{
    char path[PATH_MAX];
    gpu_binary file = find_path(path, name, identity, text) ? read_file(path) : (gpu_binary){0};
    char *bytes = file.bytes;
    size_t identity_size = strlen(identity) + 1, key_size = identity_size + strlen(text) + 1;
    uint64_t hash = 0;
    if (bytes && file.size > key_size + sizeof hash &&
        memcmp(bytes, identity, identity_size) == 0 &&
        memcmp(bytes + identity_size, text, key_size - identity_size) == 0) {
        size_t size = file.size - key_size - sizeof hash;
        memcpy(&hash, bytes + key_size + size, sizeof hash);
        if (hash == hash_more(HASH_START, bytes + key_size, size))
            return (gpu_binary){memmove(bytes, bytes + key_size, size), size};
    }
    free(bytes);
    return (gpu_binary){0};
}

static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_all(int file, const void *data, size_t size)
{
    return write(file, data, size) == (ssize_t)size;
}

/* Under another name first, so that processes which share the cache see only whole files. */
void disk_cache_write(const char *name, const char *identity, const char *text, gpu_binary binary)
{
    char path[PATH_MAX], partial[PATH_MAX + 8];
    if (binary.size == 0 || !find_path(path, name, identity, text))
        return;
    make_folders_above(path);
    snprintf(partial, sizeof partial, "%s.XXXXXX", path);
    int file = mkostemp(partial, O_CLOEXEC);
    if (file < 0)
        return;
    uint64_t hash = hash_more(HASH_START, binary.bytes, binary.size);
    bool written = write_all(file, identity, strlen(identity) + 1) &&
                   write_all(file, text, strlen(text) + 1) &&
                   write_all(file, binary.bytes, binary.size) &&
                   write_all(file, &hash, sizeof hash);
    if (close(file) != 0 || !written || rename(partial, path) != 0)
        unlink(partial);
}
