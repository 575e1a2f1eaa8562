#include "output/progress.h"

#include "output/terminal.h"

#include <ampkit/core.h>

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define SECONDS_BETWEEN_DRAWS 0.1

enum { PLAIN_LINES = 4, MIN_CELLS = 5, MAX_CELLS = 30, STATUS_BYTES = 128 };
enum { SMALL_FILE_BYTES = 1000 * 1000, LABEL_BYTES = 40 };

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool is_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* Such as "120/705  loss 0.4312  0:08 left". Its width holds still, and so does the bar's. */
static void describe(const progress *self, double loss, double now, char status[STATUS_BYTES])
{
    double seconds = now - self->began_at;
    if (self->done < self->total) {
        /* The first step touches fresh memory, and is a poor guide to the rest. */
        int64_t timed = self->done - self->first - 1;
        double pace = timed > 0 ? (now - self->first_step_at) / (double)timed : seconds;
        seconds = pace * (double)(self->total - self->done);
    }
    int64_t whole = llround(seconds);
    char clock[32];
    if (whole < 3600)
        snprintf(clock, sizeof clock, "%d:%02d", (int)(whole / 60), (int)(whole % 60));
    else
        snprintf(clock, sizeof clock, "%" PRId64 "h%02d", whole / 3600, (int)(whole / 60 % 60));
    loss = isnan(loss) ? NAN : loss; /* not "-nan" */
    int digits = snprintf(NULL, 0, "%" PRId64, self->total);
    snprintf(status, STATUS_BYTES, "%*" PRId64 "/%" PRId64 "  loss %-#7.4g %5s %s", digits,
             self->done, self->total, loss, clock, self->done < self->total ? "left" : "used");
}

static void draw_bar(const progress *self, const char *status)
{
    /* A line that wraps cannot be redrawn, so the last column stays empty. */
    int room = terminal_columns() - 1;
    int cells = room - (int)(strlen(self->label) + strlen(status) + 4);
    if (cells < MIN_CELLS) {
        fprintf(stderr, ERASE_LINE "%.*s", room, status);
        return;
    }
    cells = cells < MAX_CELLS ? cells : MAX_CELLS;
    bool unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    const char *full = unicode ? "█" : "#", *empty = unicode ? "░" : ".";
    char bar[MAX_CELLS * sizeof "█"], *end = bar;
    for (int cell = 1; cell <= cells; cell++)
        end = stpcpy(end, cell * self->total <= cells * self->done ? full : empty);
    fprintf(stderr, ERASE_LINE "%s  %s  %s", self->label, bar, status);
}

static bool is_due(const progress *self, double now)
{
    if (self->done == self->first + 1 || self->done == self->total)
        return true;
    if (self->on_terminal)
        return now - self->drawn_at >= SECONDS_BETWEEN_DRAWS;
    return self->done * PLAIN_LINES / self->total > (self->done - 1) * PLAIN_LINES / self->total;
}

static void warn_above_bar(amp_warning kind, const char *message, void *user_data)
{
    (void)kind;
    (void)user_data;
    fprintf(stderr, ERASE_LINE "ampkit: warning: %s\n", message);
}

progress progress_begin(const char *label, int64_t first_step, int64_t total_steps)
{
    progress self = {label,
                     is_terminal(),
                     .first = first_step,
                     .done = first_step,
                     .total = total_steps,
                     .began_at = seconds_now()};
    if (self.on_terminal) {
        amp_set_warning_handler(warn_above_bar, NULL);
        draw_bar(&self, "starting");
    }
    return self;
}

void progress_advance(progress *self, double loss)
{
    double now = seconds_now();
    if (self->done++ == self->first)
        self->first_step_at = now;
    if (!is_due(self, now))
        return;
    self->drawn_at = now;
    char status[STATUS_BYTES];
    describe(self, loss, now, status);
    if (self->on_terminal)
        draw_bar(self, status);
    else
        fprintf(stderr, "%s  step %s\n", self->label, status);
}

void progress_note(progress *self, const char *line)
{
    fprintf(stderr, "%s%s  %s\n", self->on_terminal ? ERASE_LINE : "", self->label, line);
    self->drawn_at = 0;
    if (self->done == self->first) /* the estimate of the time left is of steps alone */
        self->began_at = seconds_now();
}

void progress_end(const progress *self)
{
    if (self->on_terminal) {
        amp_set_warning_handler(NULL, NULL);
        fputc('\n', stderr);
    }
}

bool show_download(const char *file, int64_t done, int64_t total, void *user_data)
{
    (void)user_data;
    static double drawn_at; /* 0 between files */
    double now = seconds_now();
    bool is_first = drawn_at == 0, is_last = done >= total;
    if (total < SMALL_FILE_BYTES ||
        !(is_first || is_last || now - drawn_at >= SECONDS_BETWEEN_DRAWS))
        return true;
    drawn_at = is_last ? 0 : now;
    char status[STATUS_BYTES], *label = terminal_text(file, (int64_t)strnlen(file, LABEL_BYTES));
    if (!label)
        return true;
    snprintf(status, sizeof status, "%5.0f/%.0f MB", (double)done / 1e6, (double)total / 1e6);
    if (is_terminal())
        draw_bar(&(progress){label, .done = done, .total = total}, status);
    else if (is_first)
        fprintf(stderr, "downloading %s (%.0f MB)\n", label, (double)total / 1e6);
    if (is_terminal() && is_last)
        fputc('\n', stderr);
    free(label);
    return true;
}
