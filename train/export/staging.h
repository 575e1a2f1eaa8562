/* Replacing the model in a folder as a whole: new files are written aside, and then moved in. */
#ifndef AMPKIT_TRAIN_EXPORT_STAGING_H
#define AMPKIT_TRAIN_EXPORT_STAGING_H

#include "base/folders.h"

typedef struct staging staging;

typedef struct staging_rules {
    bool overwrite;
    bool keep_base; /* of the old files only an adapter's go, since the new one needs the rest */
} staging_rules;

/* Fails as staging_new() would for what is there or for want of a permission. */
amp_status staging_check(const char *folder, staging_rules rules);

/* A new reference. It makes `folder` if need be. Its release discards all that was not committed.
 */
staging *staging_new(const char *folder, staging_rules rules);

/* Where to write the file that is to be `name`. */
file_path staging_path(const staging *self, const char *name);

amp_status staging_write(const staging *self, const char *name, const void *data, int64_t bytes);

/* Takes the old model's files out of the folder, and puts the new ones in. A failure undoes both.
 * Files that are no part of a model stay. */
amp_status staging_commit(staging *self);

#endif
