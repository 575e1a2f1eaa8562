/* The files that make up each amp_hub_part. */
#ifndef AMPKIT_TRAIN_HUB_PARTS_H
#define AMPKIT_TRAIN_HUB_PARTS_H

#include "hub/repo.h"

enum { HUB_ALL_PARTS = AMP_HUB_CONFIG | AMP_HUB_TOKENIZER | AMP_HUB_WEIGHTS };

/* Brings the files of `parts` into the commit's snapshot. */
amp_status parts_fetch(hub_repo *repo, int32_t parts);

/* Sets `missing` to the name of a file of `parts` that a commit's snapshot lacks, or to "". */
amp_status parts_find_missing(const hub_repo *repo, const char *commit, int32_t parts,
                              file_path *missing);

#endif
