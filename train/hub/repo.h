/* One call's work on a model's repository: the hub's side, the cache's side, and downloads. */
#ifndef AMPKIT_TRAIN_HUB_REPO_H
#define AMPKIT_TRAIN_HUB_REPO_H

#include "hub/names.h"
#include "hub/settings.h"
#include "hub/transport.h"

#include <ampkit/hub.h>

enum { HUB_PROBLEM_BYTES = 640 };

typedef struct hub_repo {
    const char *name;
    amp_hub_options options;
    hub_settings settings;
    char folder_name[NAME_MAX + 1]; /* "models--owner--name" */
    char commit[SHA1_DIGITS + 1];   /* empty until it is known */

    const hub_transport *transport;
    void *client;
    /* Why the hub did not serve. It is no recorded error yet, since the cache may serve instead. */
    char problem[HUB_PROBLEM_BYTES];
} hub_repo;

typedef enum hub_presence {
    HUB_PRESENT,
    HUB_ABSENT,   /* the hub says that the commit has no such file */
    HUB_NOT_FOUND /* a bare 404, as from a mirror, which may have it another day */
} hub_presence;

typedef struct hub_file {
    const char *name;
    hub_presence presence;
    char hash[DIGEST_HEX_BYTES]; /* git's SHA-1, or the SHA-256 of a large file */
    int64_t size;
} hub_file;

/* ---- client.c. AMP_ERR_IO comes with `problem` set, and with no error recorded. ---- */

/* Asks about `file->name` at the commit. If that is unknown it asks at the revision, and sets the
 * commit if the reply has one. */
amp_status hub_look_up(hub_repo *repo, hub_file *file);

/* Sets the commit to the one that the revision has now. */
amp_status hub_find_commit(hub_repo *repo);

/* Requests a file of the commit, with the request's offset and receiver. */
amp_status hub_get(hub_repo *repo, const char *file, http_request request, http_reply *reply);

/* Sets `problem`, and gives AMP_ERR_IO. */
amp_status hub_set_problem(hub_repo *repo, const char *format, ...) PRINTF_LIKE(2);

/* Whether a reply's status, which is 0 for no reply, may be another at the next try. */
bool hub_is_transient(long status);

/* Waits before another try, longer after each failure. */
void hub_back_off(int32_t failures);

void hub_disconnect(hub_repo *repo);

/* ---- cache.c ---- */

/* "CACHE/models--owner--name/FOLDER/ENTRY". */
file_path cache_path(const hub_repo *repo, const char *folder, const char *entry);

/* "CACHE/models--owner--name/snapshots/COMMIT/FILE". */
file_path cache_snapshot_path(const hub_repo *repo, const char *commit, const char *file);

/* The commit that the revision last had; false if none is recorded. */
bool cache_read_ref(const hub_repo *repo, char commit[SHA1_DIGITS + 1]);

/* Records the commit as the revision's, unless the cache is read-only. */
amp_status cache_write_ref(const hub_repo *repo);

/* That the commit lacks a file, by either presence but HUB_PRESENT. */
amp_status cache_mark_missing(const hub_repo *repo, const hub_file *file);
bool cache_is_marked(const hub_repo *repo, const char *commit, const char *file,
                     hub_presence presence);

/* Puts a file's blob into the commit's snapshot. */
amp_status cache_link_blob(const hub_repo *repo, const hub_file *file);

/* ---- download.c ---- */

/* Brings a file that is present on the hub into the commit's snapshot. */
amp_status hub_download(hub_repo *repo, const hub_file *file);

#endif
