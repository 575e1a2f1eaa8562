#include "base/warning.h"

#include "base/scope.h"
#include "base/thread.h"

#include <stdarg.h>
#include <stdio.h>

static amp_warning_handler warning_handler;
static void *warning_user_data;

void amp_set_warning_handler(amp_warning_handler handler, void *user_data)
{
    global_lock();
    warning_handler = handler;
    warning_user_data = user_data;
    global_unlock();
}

void warning_emit(amp_warning kind, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    global_lock();
    amp_warning_handler handler = warning_handler;
    void *user_data = warning_user_data;
    global_unlock();

    if (!handler) {
        fprintf(stderr, "ampkit: warning: %s\n", message);
        return;
    }
    callback_frame frame;
    callback_enter(&frame);
    handler(kind, message, user_data);
    callback_leave(&frame);
}
