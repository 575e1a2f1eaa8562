#include "mock_hub.h"
#include "support/folder.h"

#include <ampkit/train.h>

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define NAME "owner/model"
#define REPO "home/hub/models--owner--model/"
#define SNAPSHOT REPO "snapshots/" COMMIT "/"

enum { ALL = AMP_HUB_CONFIG | AMP_HUB_TOKENIZER | AMP_HUB_WEIGHTS, WEIGHT_BYTES = 100000 };

static char weights[WEIGHT_BYTES + 1];
static mock_file *weights_file;
static int warnings;

static void count_warning(amp_warning kind, const char *message, void *user_data)
{
    (void)kind, (void)user_data;
    warnings += strstr(message, "using the cached copy") != NULL;
}

/* What a process remembers is by endpoint, so another spelling of that stands for a new run. */
static void new_run(int port)
{
    static int runs;
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/run%d/", ports[port], runs++);
    setenv("HF_ENDPOINT", url, 1);
    mock.requests = warnings = 0;
}

static int set_up(void **state)
{
    static const char *const variables[] = {"HF_HUB_CACHE",   "HUGGINGFACE_HUB_CACHE",
                                            "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE",
                                            "HF_TOKEN",       "HUGGING_FACE_HUB_TOKEN",
                                            "HF_TOKEN_PATH",  "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                                            "XDG_CACHE_HOME", "AMPKIT_CURL"};
    for (int32_t i = 0; i < LENGTH(variables); i++)
        unsetenv(variables[i]);
    setenv("HF_HOME", "home", 1);
    setenv("no_proxy", "*", 1);
    if (enter_new_folder(state) != 0)
        return -1;
    for (int i = 0; i < WEIGHT_BYTES; i++)
        weights[i] = (char)('a' + (i + i / 251) % 26);
    memset(&mock, 0, sizeof mock);
    mock.commit = COMMIT;
    mock.large_bodies_left = 1000;
    mock_add("config.json", "{}", false);
    mock_add("tokenizer.json", "{\"model\": 1}", false);
    weights_file = mock_add("model.safetensors", weights, true);
    amp_set_warning_handler(count_warning, NULL);
    new_run(HUB_PORT);
    return 0;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void assert_holds(const char *path, const char *text)
{
    amp_file *file = amp_file_read(path, WEIGHT_BYTES);
    assert_int_equal(amp_file_size(file), strlen(text));
    assert_memory_equal(amp_file_data(file), text, strlen(text));
    amp_release(file);
}

static void assert_resolves(int32_t parts, const amp_hub_options *options, const char *commit)
{
    amp_text *path = amp_hub_resolve(NAME, parts, options);
    assert_ok(path ? AMP_OK : amp_error_code());
    assert_string_equal(strrchr(amp_text_data(path), '/') + 1, commit);
    assert_true(exists(amp_text_data(path)));
    amp_release(path);
}

#define assert_refused(code, text) assert_fails_null(amp_hub_resolve(NAME, ALL, NULL), code, text)

static const char *blob(const char *suffix)
{
    static char path[256];
    snprintf(path, sizeof path, REPO "blobs/%s%s", weights_file->hash, suffix);
    return path;
}

TEST(local_paths_stay_local)
{
    static const char *const typos[] = {"/no/such",
                                        "./model",
                                        "../no-model",
                                        "a/b/c",
                                        "run.safetensors",
                                        "a/config.json",
                                        "model/",
                                        "my model",
                                        "a--b",
                                        "~/model",
                                        "",
                                        "-x",
                                        "dangling"};
    assert_int_equal(symlink("nowhere", "dangling"), 0);
    for (int32_t i = 0; i < LENGTH(typos); i++)
        assert_fails_null(amp_hub_resolve(typos[i], ALL, NULL), AMP_ERR_IO, "No such file");
    mkdir("owner", 0777);
    mkdir(NAME, 0777);
    amp_text *path = amp_hub_resolve(NAME, ALL, NULL);
    assert_string_equal(amp_text_data(path), NAME);
    amp_release(path);
    assert_int_equal(mock.requests, 0);
    assert_false(exists("home"));
    assert_fails_null(amp_hub_resolve(NAME, 8, NULL), AMP_ERR_ARGUMENT, "amp_hub_part");
    assert_fails_null(amp_hub_resolve(NULL, ALL, NULL), AMP_ERR_ARGUMENT, "name");
}

TEST(parts_arrive_in_the_standard_layout)
{
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    assert_holds(SNAPSHOT "config.json", "{}");
    assert_false(exists(SNAPSHOT "tokenizer.json") || exists(SNAPSHOT "model.safetensors"));
    assert_resolves(ALL, NULL, COMMIT);
    assert_holds(SNAPSHOT "model.safetensors", weights);
    assert_holds(blob(""), weights);
    assert_holds(REPO "refs/main", COMMIT);
    assert_true(exists(REPO ".no_exist/" COMMIT "/chat_template.jinja"));

    mock.requests = 0;
    assert_resolves(AMP_HUB_TOKENIZER, NULL, COMMIT);
    assert_int_equal(mock.requests, 0);
    new_run(HUB_PORT);
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(mock.requests, 2); /* for the commit, with its redirect */
}

TEST(variables_place_the_cache)
{
    unsetenv("HF_HOME");
    setenv("XDG_CACHE_HOME", "xdg", 1);
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    assert_true(exists("xdg/huggingface/hub/models--owner--model/refs/main"));
    setenv("HOME", "user", 1);
    setenv("HF_HUB_CACHE", "~/models", 1);
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    assert_true(exists("user/models/models--owner--model/refs/main"));
    setenv("HF_ENDPOINT", "hub", 1);
    assert_refused(AMP_ERR_ARGUMENT, "HF_ENDPOINT");
}

TEST(a_run_keeps_its_commit_and_an_update_keeps_the_old_model)
{
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    mock.commit = NEXT_COMMIT;
    assert_resolves(ALL, NULL, COMMIT);

    new_run(HUB_PORT);
    assert_resolves(AMP_HUB_CONFIG, NULL, NEXT_COMMIT);
    assert_holds(REPO "refs/main", COMMIT);
    mock.refusal = "403 No";
    assert_refused(AMP_ERR_IO, "tokenizer.json is not in the cache");
    mock.refusal = NULL;
    amp_hub_options options;
    amp_hub_options_init(&options, sizeof options);
    options.revision = NEXT_COMMIT;
    assert_resolves(ALL, &options, NEXT_COMMIT);
    assert_holds(REPO "refs/main", NEXT_COMMIT);
    assert_int_equal(mock.large_bytes_sent, WEIGHT_BYTES);
}

TEST(revisions_are_checked_and_escaped)
{
    static const char *const bad[] = {"", "../x", "a/../../x", "/x", "a//b", "a/", "a\nb"};
    amp_hub_options options;
    amp_hub_options_init(&options, sizeof options);
    for (int32_t i = 0; i < LENGTH(bad); i++) {
        options.revision = bad[i];
        assert_fails_null(amp_hub_resolve(NAME, ALL, &options), AMP_ERR_ARGUMENT, "no branch");
    }
    options.revision = "refs/pr/1";
    mock.refusal = "404 No\r\nX-Error-Code: RevisionNotFound";
    assert_fails_null(amp_hub_resolve(NAME, ALL, &options), AMP_ERR_IO, "no revision");
    assert_non_null(strstr(mock.last_target, "/owner/model/resolve/refs%2Fpr%2F1/config.json"));
    mock.refusal = NULL;
    assert_resolves(ALL, &options, COMMIT);
    assert_holds(REPO "refs/refs/pr/1", COMMIT);

    new_run(HUB_PORT);
    options.revision = COMMIT;
    assert_resolves(ALL, &options, COMMIT);
    assert_int_equal(mock.requests, 0);
}

TEST(the_cache_serves_without_a_hub)
{
    setenv("HF_HUB_OFFLINE", "1", 1);
    assert_refused(AMP_ERR_IO, "HF_HUB_OFFLINE");
    assert_int_equal(mock.requests, 0);
    unsetenv("HF_HUB_OFFLINE");
    new_run(CLOSED_PORT);
    assert_refused(AMP_ERR_IO, "cannot be reached");
    new_run(HUB_PORT);
    assert_resolves(AMP_HUB_CONFIG | AMP_HUB_TOKENIZER, NULL, COMMIT);
    new_run(CLOSED_PORT);
    assert_refused(AMP_ERR_IO, "model.safetensors is not in the cache");
    new_run(HUB_PORT);
    assert_resolves(ALL, NULL, COMMIT);

    new_run(CLOSED_PORT);
    assert_resolves(AMP_HUB_CONFIG, NULL, COMMIT);
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(warnings, 1);
    new_run(HUB_PORT);
    mock.refusal = "200 A login page";
    assert_resolves(ALL, NULL, COMMIT);
    new_run(HUB_PORT);
    setenv("AMPKIT_CURL", "0", 1);
    assert_resolves(ALL, NULL, COMMIT);
    assert_fails_null(amp_hub_resolve("other", ALL, NULL), AMP_ERR_IO, "need libcurl");
    new_run(HUB_PORT);
    setenv("HF_HUB_OFFLINE", "True", 1);
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(mock.requests + warnings, 0);
}

TEST(a_mirror_is_asked_again_for_what_it_lacked)
{
    mock.is_mirror = true;
    mock.files[0].name = "adapter_config.json";
    mock.files[1].name = "README.md";
    weights_file->name = "adapter_model.safetensors";
    assert_resolves(ALL, NULL, COMMIT);
    assert_false(exists(REPO ".no_exist"));
    new_run(CLOSED_PORT);
    assert_resolves(ALL, NULL, COMMIT);
    new_run(HUB_PORT);
    mock.files[1].name = "tokenizer.json";
    assert_resolves(ALL, NULL, COMMIT);
    assert_true(exists(SNAPSHOT "tokenizer.json"));
    mock.file_count = 0;
    assert_fails_null(amp_hub_resolve("tuned", ALL, NULL), AMP_ERR_IO, "no such file or folder");
}

TEST(refusals_name_their_cause)
{
    static const char *const cases[][2] = {
        {"401 No\r\nX-Error-Code: RepoNotFound", "has no such model"},
        {"401 No", "HF_TOKEN"},
        {"401 No\r\nX-Error-Code: GatedRepo", "is gated"},
        {"403 No\r\nX-Error-Message: in \x1b[1mreview", "HTTP 403 for config.json: in ?[1mreview"},
        {"302 Found\r\nLocation: /again", "redirects too often"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        mock.refusal = cases[i][0];
        assert_refused(AMP_ERR_IO, cases[i][1]);
    }
    assert_false(exists("home"));
    mock.refusal = NULL;
    mock.busy_replies = 1;
    weights_file->name = "pytorch_model.bin";
    assert_refused(AMP_ERR_UNSUPPORTED, "no model.safetensors");
}

TEST(the_token_goes_only_to_the_hub)
{
    mkdir("home", 0777);
    write_text("home/token", "secret\r\n");
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(mock.storage_requests, 1);
    assert_int_equal(mock.storage_tokens, 0);
    assert_int_equal(mock.hub_tokens, mock.requests - 1);

    write_text("home/token", "");
    new_run(HUB_PORT);
    mock.hub_tokens = 0;
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(mock.hub_tokens, 0);
    new_run(HUB_PORT);
    setenv("HF_TOKEN", " secret\n", 1);
    assert_resolves(ALL, NULL, COMMIT);
    assert_int_equal(mock.hub_tokens, mock.requests);
    setenv("HF_TOKEN", "secret\r\nHost: other", 1);
    assert_refused(AMP_ERR_ARGUMENT, "HF_TOKEN: is no token");
}

TEST(downloads_resume)
{
    mock.cut_after = WEIGHT_BYTES / 8;
    mock.large_bodies_left = 2;
    assert_refused(AMP_ERR_IO, "HTTP 403");
    assert_false(exists(blob("")));
    mock.large_bodies_left = 1000;
    assert_resolves(ALL, NULL, COMMIT);
    assert_holds(SNAPSHOT "model.safetensors", weights);
    assert_int_equal(mock.large_bytes_sent, WEIGHT_BYTES);

    for (int ignores = 0; ignores < 2; ignores++) {
        mock.cut_after = 0;
        mock.ignores_ranges = ignores;
        unlink(blob(""));
        write_text(blob(".incomplete"), "a damaged start");
        assert_resolves(ALL, NULL, COMMIT);
        assert_holds(SNAPSHOT "model.safetensors", weights);
        assert_false(exists(blob(".incomplete")));
    }
}

TEST(damaged_downloads_are_discarded)
{
    mock.files[0].contents = "[]";
    assert_refused(AMP_ERR_FORMAT, "config.json arrived with the wrong checksum");
    mock.files[0].contents = "{}";
    weights[5]++;
    assert_refused(AMP_ERR_FORMAT, "model.safetensors arrived with the wrong checksum");
    weights[5]--;
    weights_file->size--;
    assert_refused(AMP_ERR_FORMAT, "is longer than");
    assert_false(exists(blob("")) || exists(blob(".incomplete")) ||
                 exists(SNAPSHOT "model.safetensors"));
}

TEST(a_full_disk_is_named)
{
    weights_file->size = INT64_MAX;
    assert_refused(AMP_ERR_IO, "MiB free");
    weights_file->size = WEIGHT_BYTES;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WEIGHT_BYTES / 2, limit.rlim_max});
    amp_text *path = amp_hub_resolve(NAME, ALL, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_fails_null(path, AMP_ERR_IO, "model.safetensors cannot be written");
    assert_resolves(ALL, NULL, COMMIT);
    assert_holds(SNAPSHOT "model.safetensors", weights);
}

TEST(replies_cannot_leave_the_cache)
{
    mock.commit = "../../../../escaped";
    assert_refused(AMP_ERR_FORMAT, "no valid commit");
    mock.commit = COMMIT;
    snprintf(weights_file->hash, sizeof weights_file->hash, "../../../../escaped");
    assert_refused(AMP_ERR_FORMAT, "no valid hash");
    weights_file->name = "unused";
    mock_add("model.safetensors.index.json",
             "{\"weight_map\": {\"w\": \"../../../../../escaped.safetensors\"}}", false);
    mock_add("escaped.safetensors", "data", true);
    assert_refused(AMP_ERR_FORMAT, "not a safetensors file of this folder");
    assert_int_equal(entries_in_folder(), 1);
}

TEST(all_shards_arrive)
{
    weights_file->name = "1.safetensors";
    mock_add("model.safetensors.index.json",
             "{\"weight_map\": {\"a\": \"1.safetensors\", \"b\": \"2.safetensors\"}}", false);
    mock_add("2.safetensors", "second", true);
    mock.large_bodies_left = 1;
    amp_hub_options options;
    amp_hub_options_init(&options, sizeof options);
    options.revision = COMMIT;
    assert_fails_null(amp_hub_resolve(NAME, ALL, &options), AMP_ERR_IO,
                      "2.safetensors is not in the cache");
    mock.large_bodies_left = 1;
    assert_resolves(ALL, NULL, COMMIT);
    assert_holds(SNAPSHOT "1.safetensors", weights);
    assert_holds(SNAPSHOT "2.safetensors", "second");
}

typedef struct watcher {
    bool cancels;
    int finished;
} watcher;

static bool watch(const char *file, int64_t done, int64_t total, void *user_data)
{
    watcher *self = user_data;
    self->finished += done == total;
    return !self->cancels || strcmp(file, "model.safetensors") != 0;
}

TEST(progress_is_reported_and_cancels)
{
    watcher seen = {.cancels = true};
    amp_hub_options options;
    amp_hub_options_init(&options, sizeof options);
    options.progress = watch;
    options.user_data = &seen;
    assert_fails_null(amp_hub_resolve(NAME, ALL, &options), AMP_ERR_CALLBACK, "cancelled");
    assert_int_equal(seen.finished, 2);
    seen.cancels = false;
    assert_resolves(ALL, &options, COMMIT);
    assert_int_equal(seen.finished, 3);
}

static void *resolve_all(void *unused __attribute__((unused)))
{
    return amp_hub_resolve(NAME, ALL, NULL);
}

TEST(many_at_once_download_once)
{
    pthread_t threads[6];
    mock.cut_after = WEIGHT_BYTES / 20;
    for (int32_t i = 0; i < LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, resolve_all, NULL);
    for (int32_t i = 0; i < LENGTH(threads); i++) {
        void *path = NULL;
        pthread_join(threads[i], &path);
        assert_non_null(path);
        amp_release(path);
    }
    assert_holds(SNAPSHOT "model.safetensors", weights);
    assert_int_equal(mock.large_bytes_sent, WEIGHT_BYTES);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, set_up, leave_new_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(local_paths_stay_local),
        IN_FOLDER(parts_arrive_in_the_standard_layout),
        IN_FOLDER(variables_place_the_cache),
        IN_FOLDER(a_run_keeps_its_commit_and_an_update_keeps_the_old_model),
        IN_FOLDER(revisions_are_checked_and_escaped),
        IN_FOLDER(the_cache_serves_without_a_hub),
        IN_FOLDER(a_mirror_is_asked_again_for_what_it_lacked),
        IN_FOLDER(refusals_name_their_cause),
        IN_FOLDER(the_token_goes_only_to_the_hub),
        IN_FOLDER(downloads_resume),
        IN_FOLDER(damaged_downloads_are_discarded),
        IN_FOLDER(a_full_disk_is_named),
        IN_FOLDER(replies_cannot_leave_the_cache),
        IN_FOLDER(all_shards_arrive),
        IN_FOLDER(progress_is_reported_and_cancels),
        IN_FOLDER(many_at_once_download_once),
    };
    return cmocka_run_group_tests(tests, mock_start, mock_stop);
}
