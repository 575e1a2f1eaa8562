#include "data/image_files.h"

#include "data/idx_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static amp_status open_split(image_split *split, const char *folder, const char *prefix)
{
    idx_file *images = &split->images, *labels = &split->labels;
    TRY(idx_folder_find(folder, prefix, "images", 3, split->images_path));
    TRY(idx_folder_find(folder, prefix, "labels", 1, split->labels_path));
    TRY(idx_open(images, split->images_path));
    TRY(idx_open(labels, split->labels_path));
    if (images->ndim == 1)
        return FAIL(AMP_ERR_FORMAT, "%s: holds no images: it has one dimension, as labels do",
                    images->path);
    if (images->element_size != 1)
        return FAIL(AMP_ERR_FORMAT, "%s: its pixels are not unsigned bytes", images->path);
    if (labels->ndim != 1)
        return FAIL(AMP_ERR_FORMAT, "%s: holds no labels: it has %d dimensions, not 1",
                    labels->path, labels->ndim);
    if (images->shape[0] != labels->shape[0])
        return FAIL(AMP_ERR_FORMAT, "%s: has %" PRId64 " labels for the %" PRId64 " images of %s",
                    labels->path, labels->shape[0], images->shape[0], images->path);
    split->count = images->shape[0];
    return AMP_OK;
}

typedef struct size_text {
    char text[IDX_MAX_DIMS * sizeof "4294967295"];
} size_text;

/* Such as "28x28". */
static size_text image_size(const idx_file *images)
{
    size_text size = {""};
    for (int dim = 1; dim < images->ndim; dim++) {
        size_t used = strlen(size.text);
        snprintf(size.text + used, sizeof size.text - used, "%s%" PRId64, used ? "x" : "",
                 images->shape[dim]);
    }
    return size;
}

static amp_status check_image_sizes(const idx_file *train, const idx_file *test)
{
    size_text train_size = image_size(train), test_size = image_size(test);
    if (strcmp(train_size.text, test_size.text) != 0)
        return FAIL(AMP_ERR_FORMAT, "%s: its images are %s, but those of %s are %s", test->path,
                    test_size.text, train->path, train_size.text);
    return AMP_OK;
}

/* Checks that all are below `limit`, and raises `classes` to cover them. */
static amp_status scan_labels(const idx_file *labels, int64_t limit, const char *range,
                              int64_t *classes)
{
    for (int64_t i = 0; i < labels->shape[0]; i++) {
        int64_t label = idx_element(labels, i);
        if (label < 0 || label >= limit)
            return FAIL(AMP_ERR_FORMAT,
                        "%s: example %" PRId64 " has label %" PRId64 ", outside %s, 0 to %" PRId64,
                        labels->path, i, label, range, limit - 1);
        if (label >= *classes)
            *classes = label + 1;
    }
    return AMP_OK;
}

static amp_status count_classes(image_files *files)
{
    /* The largest label sizes the model, so a stray one must not ask for gigabytes. */
    int64_t most = files->train.count > 256 ? files->train.count : 256;
    TRY(scan_labels(&files->train.labels, most, "the possible classes", &files->classes));
    return scan_labels(&files->test.labels, files->classes, "the training set's classes",
                       &files->classes);
}

amp_status image_files_load(image_files *files, const char *folder)
{
    image_split *train = &files->train, *test = &files->test;
    TRY(idx_folder_check(folder));
    TRY(open_split(train, folder, "train"));
    TRY(open_split(test, folder, "t10k"));
    TRY(check_image_sizes(&train->images, &test->images));
    files->pixels = train->images.bytes / train->count;
    TRY(idx_load(&train->labels));
    TRY(idx_load(&test->labels));
    TRY(count_classes(files));
    TRY(idx_load(&test->images));
    return idx_load(&train->images);
}

void image_files_close(image_files *files)
{
    idx_close(&files->train.images);
    idx_close(&files->train.labels);
    idx_close(&files->test.images);
    idx_close(&files->test.labels);
}
