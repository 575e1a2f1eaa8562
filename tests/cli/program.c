#include "program.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMAND_BYTES = 8192 };

static outcome latest;
static json_t *replies;

static pid_t start(const char *arguments, int out, int err)
{
    char command[COMMAND_BYTES];
    assert_in_range(snprintf(command, sizeof command, "exec \"$0\" %s", arguments), 0,
                    sizeof command - 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    char *words[] = {"sh", "-c", command, PROGRAM, NULL};
    pid_t child = 0;
    assert_int_equal(posix_spawnp(&child, "sh", &actions, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void wait_for(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    latest.status = WEXITSTATUS(status);
}

static void read_and_close(FILE *file, char *text, size_t size)
{
    rewind(file);
    size_t length = fread(text, 1, size - 1, file);
    fclose(file);
    assert_true(length < size - 1);
    text[length] = '\0';
}

__attribute__((format(printf, 1, 0))) static void run(const char *format, va_list values,
                                                      const char *suffix)
{
    char arguments[COMMAND_BYTES];
    int length = vsnprintf(arguments, sizeof arguments, format, values);
    snprintf(arguments + length, sizeof arguments - (size_t)length, "%s", suffix);
    FILE *out = tmpfile(), *err = tmpfile();
    assert_true(out && err);
    wait_for(start(arguments, fileno(out), fileno(err)));
    read_and_close(out, latest.out, sizeof latest.out);
    read_and_close(err, latest.err, sizeof latest.err);
}

const outcome *ampkit(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    run(format, values, "");
    va_end(values);
    return &latest;
}

const json_t *ampkit_json(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    run(format, values, " --json");
    va_end(values);
    json_t *reply = json_loads(latest.out, JSON_REJECT_DUPLICATES, NULL);
    if (!replies)
        replies = json_array();
    json_array_append_new(replies, reply);
    if (latest.status != 0 || !json_is_object(reply))
        fail_msg("exit status %d, with:\n%s%s", latest.status, latest.out, latest.err);
    return reply;
}

const outcome *ampkit_on_terminal(int columns, const char *arguments)
{
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(screen >= 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY);
    struct winsize size = {.ws_row = 24, .ws_col = (unsigned short)columns};
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &size), 0);
    FILE *out = tmpfile();
    assert_non_null(out);
    pid_t child = start(arguments, fileno(out), terminal);
    close(terminal);

    size_t length = 0;
    for (ssize_t got;
         (got = read(screen, latest.err + length, sizeof latest.err - 1 - length)) > 0;)
        length += (size_t)got;
    latest.err[length] = '\0';
    close(screen);
    wait_for(child);
    read_and_close(out, latest.out, sizeof latest.out);
    return &latest;
}

double number_at(const json_t *object, const char *key)
{
    if (!json_is_number(json_object_get(object, key)))
        fail_msg("no number at \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

const char *text_at(const json_t *object, const char *key)
{
    if (!json_is_string(json_object_get(object, key)))
        fail_msg("no string at \"%s\"", key);
    return json_string_value(json_object_get(object, key));
}

double loss_at(const json_t *report, int step)
{
    const json_t *loss = json_array_get(json_object_get(report, "losses"), (size_t)step);
    assert_true(json_is_number(loss));
    return json_number_value(loss);
}

int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

void assert_refused(const outcome *result, int status, const char *part)
{
    assert_holds(result->err, part);
    if (result->status != status || count_of(result->err, "\n") != 1)
        fail_msg("expected status %d and one line, got %d and:\n%s", status, result->status,
                 result->err);
    assert_memory_equal(result->err, "ampkit: ", strlen("ampkit: "));
    assert_string_equal(result->out, "");
}
