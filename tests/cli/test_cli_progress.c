/* Progress, on a terminal and in a log. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

#define RUN "train --model recipe --width 8 --batch-size 4 --steps 200 --json"
#define NOTICE "no --save: this run keeps nothing"
#define ERASE_LINE "\r\033[K"

static const outcome *run_on(const char *terminal, const char *locale, int columns)
{
    setenv("TERM", terminal, 1);
    setenv("LC_ALL", locale, 1);
    const outcome *result = ampkit_on_terminal(columns, RUN);
    assert_int_equal(result->status, 0);
    assert_null(strchr(result->out, '\033'));
    return result;
}

static void assert_plain_lines(const char *log)
{
    assert_memory_equal(log, NOTICE, strlen(NOTICE));
    assert_int_equal(count_of(log, "\n"), 1 + 5);
    assert_int_equal(count_of(log, " left"), 4);
    assert_holds(log, "bf16  step 100/200  loss ");
    assert_null(strchr(log, '\033'));
}

TEST(a_log_gets_a_few_plain_lines)
{
    assert_plain_lines(ampkit(RUN)->err);
    assert_plain_lines(run_on("dumb", "C", 80)->err);
}

TEST(a_terminal_gets_one_line_with_a_bar_and_the_time_left)
{
    const char *screen = run_on("xterm", "C", 80)->err;
    assert_holds(screen, ERASE_LINE "bf16  ..............................    1/200  loss ");
    assert_holds(screen, " left" ERASE_LINE);
    assert_holds(screen, ERASE_LINE "bf16  ##############################  200/200  loss ");
    assert_int_equal(count_of(strstr(screen, ERASE_LINE), "\n"), 1);
    assert_holds(run_on("xterm", "C.UTF-8", 80)->err, "███  200/200");
}

TEST(the_line_never_wraps)
{
    for (int columns = 10; columns <= 80; columns += 7) {
        const char *line = run_on("xterm", "C", columns)->err;
        assert_true(count_of(line, ERASE_LINE) >= 2);
        while ((line = strstr(line, ERASE_LINE))) {
            line += strlen(ERASE_LINE);
            assert_in_range(strcspn(line, "\r"), 1, columns - 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_gets_a_few_plain_lines),
        cmocka_unit_test(a_terminal_gets_one_line_with_a_bar_and_the_time_left),
        cmocka_unit_test(the_line_never_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
