/* Telling the splits of a published data set by their names. */
#ifndef AMPKIT_TRAIN_DATA_SPLIT_NAMES_H
#define AMPKIT_TRAIN_DATA_SPLIT_NAMES_H

#include "data/file_list.h"

/* Refuses files under `folder` if two names there differ only in their split, as train.txt and
 * valid.txt do, or the folders train and test. Training on both would spoil every later score. */
amp_status refuse_mixed_splits(const file_list *files, const char *folder);

#endif
