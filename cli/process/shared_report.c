#include "process/shared_report.h"

#include "failure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <jansson.h>

bool shared_report_begin(shared_report *self, const amp_trainer_options *options)
{
    if (!options->report)
        return true;
    if (amp_trainer_check(options, "cpu") != AMP_OK || !amp_path_lock_new(options->report))
        return false;
    const char *temporary = getenv("TMPDIR");
    snprintf(self->folder, sizeof self->folder, "%s/ampkit-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(self->folder))
        return FAIL("%s: cannot make a folder for the runs' data: %s", self->folder,
                    strerror(errno));
    snprintf(self->path, sizeof self->path, "%s/run.json", self->folder);
    return true;
}

void shared_report_collect(shared_report *self)
{
    if (!self->path[0])
        return;
    json_t *runs = json_load_file(self->path, 0, NULL);
    char *run = runs ? json_dumps(json_array_get(runs, 0), JSON_REAL_PRECISION(8)) : NULL;
    json_decref(runs);
    unlink(self->path);
    if (run && self->count < MOST_SHARED_RUNS)
        self->runs[self->count++] = run;
    else
        free(run);
}

bool shared_report_end(shared_report *self, const amp_trainer_options *options)
{
    if (self->path[0])
        rmdir(self->folder);
    bool saved =
        self->count == 0 || amp_report_save(options->report, options->title,
                                            (const char *const *)self->runs, self->count) == AMP_OK;
    while (self->count > 0)
        free(self->runs[--self->count]);
    return saved;
}
