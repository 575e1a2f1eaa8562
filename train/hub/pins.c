#include "hub/pins.h"

#include <pthread.h>
#include <string.h>

typedef struct entry {
    char *key;
    hub_pin pin;
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static entry *entries;
static int64_t count, capacity;

static file_path key_of(const hub_repo *repo)
{
    return format_path("%s %s %s", cache_path(repo, "refs", repo->options.revision).text,
                       repo->settings.offline ? "offline" : "online", repo->settings.endpoint);
}

static hub_pin *find(const char *key)
{
    for (int64_t i = 0; i < count; i++)
        if (strcmp(entries[i].key, key) == 0)
            return &entries[i].pin;
    return NULL;
}

static hub_pin *find_or_add(const char *key)
{
    hub_pin *found = find(key);
    if (found || RESERVE(entries, capacity, count + 1) != AMP_OK)
        return found;
    entries[count] = (entry){.key = copy_bytes(key, strlen(key) + 1)};
    return entries[count].key ? &entries[count++].pin : NULL;
}

hub_pin hub_pin_find(const hub_repo *repo)
{
    pthread_mutex_lock(&mutex);
    const hub_pin *found = find(key_of(repo).text);
    hub_pin pin = found ? *found : (hub_pin){0};
    pthread_mutex_unlock(&mutex);
    return pin;
}

amp_status hub_pin_add(const hub_repo *repo, int32_t parts)
{
    pthread_mutex_lock(&mutex);
    hub_pin *pin = find_or_add(key_of(repo).text);
    if (pin && !pin->commit[0])
        memcpy(pin->commit, repo->commit, sizeof pin->commit);
    if (pin && strcmp(pin->commit, repo->commit) == 0)
        pin->parts |= parts;
    pthread_mutex_unlock(&mutex);
    return pin ? AMP_OK : AMP_ERR_MEMORY;
}
