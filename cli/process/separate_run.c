#include "process/separate_run.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_NAME "ampkit-compare"

bool is_separate_run(void)
{
    return strcmp(program_invocation_name, CHILD_NAME) == 0;
}

/* Runs in the child, which so has no need to free anything. A fork() alone would not do:
 * OpenMP's threads do not survive it. */
_Noreturn static void become_train(const flag_values *values, int output)
{
    char *words[3 + FLAG_COUNT + 1] = {CHILD_NAME, "train", "--json"}, **next = words + 3;
    bool ok = true;
    for (int id = 0; ok && id < FLAG_COUNT; id++)
        if (values->of[id])
            ok = asprintf(next++, "--%s%s%s", flags[id].name, flags[id].placeholder ? "=" : "",
                          values->of[id]) >= 0;

    /* A comparison that is killed must not leave a run behind. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char program[PATH_MAX];
    if (ok && realpath("/proc/self/exe", program) && dup2(output, STDOUT_FILENO) >= 0)
        execv(program, words);
    perror("ampkit: cannot start a run");
    _exit(EXIT_FAILED_RUN);
}

static bool wait_for(pid_t child, const char *precision, int *exit_status)
{
    int status = 0;
    if (waitpid(child, &status, 0) < 0)
        return FAIL("lost the %s run: %s", precision, strerror(errno));
    if (WIFSIGNALED(status))
        fprintf(stderr, "ampkit: the %s run ended with a signal: %s\n", precision,
                strsignal(WTERMSIG(status)));
    *exit_status = WIFSIGNALED(status) ? EXIT_FAILED_RUN : WEXITSTATUS(status);
    return *exit_status == 0;
}

json_t *train_in_separate_process(const flag_values *values, int *exit_status)
{
    const char *precision = values->of[FLAG_PRECISION];
    /* If whoever started us ignores this signal, the child's status would be discarded. */
    signal(SIGCHLD, SIG_DFL);
    int ends[2] = {-1, -1};
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become_train(values, ends[1]);
    if (child < 0)
        failure_record(EXIT_FAILED_RUN, "cannot start the %s run: %s", precision, strerror(errno));
    close(ends[1]);
    json_t *report = json_loadfd(ends[0], 0, NULL);
    close(ends[0]);

    if (child > 0 && wait_for(child, precision, exit_status) &&
        (report || FAIL("the %s run gave no report", precision)))
        return report;
    json_decref(report);
    return NULL;
}
