#include "data/image_files.h"

#include "data/idx_folder.h"
#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool open_file(idx_file *file, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL("%s: cannot be opened: %s", path, strerror(errno));
    return idx_open(file, descriptor, path);
}

static bool open_split(image_split *split, const char *folder, const char *prefix)
{
    idx_file *images = &split->images, *labels = &split->labels;
    if (!idx_folder_find(folder, prefix, "images", 3, split->images_path) ||
        !idx_folder_find(folder, prefix, "labels", 1, split->labels_path) ||
        !open_file(images, split->images_path) || !open_file(labels, split->labels_path))
        return false;
    if (images->ndim == 1)
        return FAIL("%s: holds no images: it has one dimension, as labels do", images->name);
    if (images->element_size != 1)
        return FAIL("%s: its pixels are not unsigned bytes", images->name);
    if (labels->ndim != 1)
        return FAIL("%s: holds no labels: it has %d dimensions, not 1", labels->name, labels->ndim);
    if (images->shape[0] != labels->shape[0])
        return FAIL("%s: has %" PRId64 " labels for the %" PRId64 " images of %s", labels->name,
                    labels->shape[0], images->shape[0], images->name);
    split->count = images->shape[0];
    return true;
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

static bool check_image_sizes(const idx_file *train, const idx_file *test)
{
    size_text train_size = image_size(train), test_size = image_size(test);
    if (strcmp(train_size.text, test_size.text) != 0)
        return FAIL("%s: its images are %s, but those of %s are %s", test->name, test_size.text,
                    train->name, train_size.text);
    return true;
}

/* Checks that all are below `limit`, and raises `classes` to cover them. */
static bool scan_labels(const idx_file *labels, int64_t limit, const char *range, int64_t *classes)
{
    for (int64_t i = 0; i < labels->shape[0]; i++) {
        int64_t label = idx_element(labels, i);
        if (label < 0 || label >= limit)
            return FAIL("%s: example %" PRId64 " has label %" PRId64 ", outside %s, 0 to %" PRId64,
                        labels->name, i, label, range, limit - 1);
        if (label >= *classes)
            *classes = label + 1;
    }
    return true;
}

static bool count_classes(image_files *files)
{
    /* The largest label sizes the model, so a stray one must not ask for gigabytes. */
    int64_t most = files->train.count > 256 ? files->train.count : 256;
    return scan_labels(&files->train.labels, most, "the possible classes", &files->classes) &&
           scan_labels(&files->test.labels, files->classes, "the training set's classes",
                       &files->classes);
}

bool image_files_load(image_files *files, const char *folder)
{
    image_split *train = &files->train, *test = &files->test;
    if (!idx_folder_check(folder) || !open_split(train, folder, "train") ||
        !open_split(test, folder, "t10k") || !check_image_sizes(&train->images, &test->images))
        return false;
    files->pixels = train->images.bytes / train->count;
    return idx_load(&train->labels) && idx_load(&test->labels) && count_classes(files) &&
           idx_load(&test->images) && idx_load(&train->images);
}

void image_files_close(image_files *files)
{
    idx_close(&files->train.images);
    idx_close(&files->train.labels);
    idx_close(&files->test.images);
    idx_close(&files->test.labels);
}
