#include "failure.h"

#include "arguments/flags.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool is_usage_error;

void failure_record(int exit_status, const char *format, ...)
{
    if (!all_is_well())
        return;
    char message[sizeof(failure){0}.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    is_usage_error = exit_status == EXIT_USAGE_ERROR;
    amp_error_set(is_usage_error ? AMP_ERR_ARGUMENT : AMP_ERR_STATE, message);
}

/* The flag for an option in backquotes at the start of `text`, or NULL. */
static const flag_def *quoted_flag(const char *text)
{
    const char *end = text[0] == '`' ? strchr(text + 1, '`') : NULL;
    return end ? flag_for_option(text + 1, (size_t)(end - text - 1)) : NULL;
}

failure failure_take(void)
{
    failure self = {0};
    if (all_is_well())
        return self;
    const char *text = amp_error_message();
    bool blames_flag = amp_error_code() == AMP_ERR_ARGUMENT && quoted_flag(text);
    self.exit_status = is_usage_error || blames_flag ? EXIT_USAGE_ERROR : EXIT_FAILED_RUN;
    for (size_t used = 0; *text && used + 1 < sizeof self.message; used = strlen(self.message)) {
        const flag_def *flag = quoted_flag(text);
        if (flag)
            snprintf(self.message + used, sizeof self.message - used, "--%s", flag->name);
        else /* A path may hold line breaks and terminal escapes. */
            self.message[used] = (char)(iscntrl((unsigned char)*text) ? '?' : *text);
        text = (flag ? strchr(text + 1, '`') : text) + 1;
    }
    amp_error_clear();
    is_usage_error = false;
    return self;
}

int failure_report(const failure *self, const char *prefix)
{
    if (self->message[0])
        fprintf(stderr, "ampkit: %s%s\n", prefix, self->message);
    return self->exit_status;
}
