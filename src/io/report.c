#include "base/scope.h"
#include "monitor/page/page.h"

#include <ampkit/files.h>
#include <ampkit/monitor.h>

#include <stdlib.h>
#include <string.h>

#define CALL "report_save"

static amp_status add_run(json_t *runs, const char *run_text)
{
    TRY(require_handle(run_text, CALL, "a run"));
    json_t *run = json_loads(run_text, 0, NULL);
    if (number_in(run, "ampkit_monitor") != MONITOR_JSON_VERSION) {
        json_decref(run);
        return FAIL(AMP_ERR_FORMAT, CALL ": run %zu is not the JSON of this release's monitor",
                    json_array_size(runs));
    }
    if (json_array_append_new(runs, run) != 0)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a report");
    return AMP_OK;
}

static bool asks_for_json(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, ".json") == 0;
}

static amp_status save(const char *path, const char *title, json_t *runs)
{
    char *contents =
        asks_for_json(path) ? json_finish(json_incref(runs)) : page_render(title, runs);
    if (!contents)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a report");
    amp_scope scope = amp_scope_begin();
    amp_replacement *file = amp_replacement_new(path);
    amp_replacement_write(file, contents, (int64_t)strlen(contents));
    amp_replacement_commit(file);
    amp_status status = scope_close(scope);
    free(contents);
    return status;
}

amp_status amp_report_save(const char *path, const char *title, const char *const *runs,
                           int32_t count)
{
    TRY(require_pointer(path, CALL, "the path"));
    TRY(require_pointer(title, CALL, "the title"));
    if (!runs || count < 1 || count > MOST_RUNS)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": it takes 1 to %d runs, not %d", MOST_RUNS,
                    runs ? count : 0);
    json_t *parsed = json_array();
    amp_status status = AMP_OK;
    for (int32_t i = 0; i < count && status == AMP_OK; i++)
        status = add_run(parsed, runs[i]);
    if (status == AMP_OK)
        status = save(path, title, parsed);
    json_decref(parsed);
    return status;
}
