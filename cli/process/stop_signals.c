#include "process/stop_signals.h"

#include "arguments/names.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

/* timeout(1) and its like send one request twice: to the process, and to its group. */
enum { ECHO_MILLISECONDS = 1000 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
static atomic_llong requested_at; /* in milliseconds; 0 for never */

static void on_signal(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000 + 1, first = 0;
    if (!atomic_compare_exchange_strong(&requested_at, &first, now) && number == SIGINT &&
        now - first > ECHO_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* A signal that whoever started us ignores stays ignored. */
static void set_handler(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, before;
    for (int i = 0; i < COUNT_OF(stop_signals); i++)
        if (sigaction(stop_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
}

void stop_signals_catch(void)
{
    set_handler(on_signal);
    /* Ctrl-C also ends a `tee` that reads our progress, which must not cost the save. */
    signal(SIGPIPE, SIG_IGN);
    /* A limit on the size of files then fails the save with a message, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}

void stop_signals_release(void)
{
    if (!stop_was_requested())
        set_handler(SIG_DFL);
}

bool stop_was_requested(void)
{
    return atomic_load(&requested_at) != 0;
}
