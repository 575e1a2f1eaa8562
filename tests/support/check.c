#include "support/check.h"

#include <math.h>
#include <string.h>

void check_ok(amp_status status, const char *call, const char *file, int line)
{
    if (status == AMP_OK)
        return;
    print_error("%s failed: %s\n", call, amp_error_message());
    _fail(file, line);
}

void check_error(amp_status code, const char *text, const char *file, int line)
{
    bool matches = amp_error_code() == code && strstr(amp_error_message(), text);
    if (!matches)
        print_error("expected error %d with \"%s\", got %d: \"%s\"\n", (int)code, text,
                    (int)amp_error_code(), amp_error_message());
    amp_error_clear();
    if (!matches)
        _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (actual == expected || (isnan(actual) && isnan(expected)) ||
        fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.17g, not within %g of %.17g\n", what, actual, tolerance, expected);
    _fail(file, line);
}
