#include "base/thread.h"

#include <pthread.h>

enum { MAX_CLEANUPS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static _Thread_local void (*cleanups[MAX_CLEANUPS])(void);

void global_lock(void)
{
    pthread_mutex_lock(&lock);
}

void global_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void run_cleanups(void *unused)
{
    (void)unused;
    for (int i = MAX_CLEANUPS - 1; i >= 0; i--) {
        void (*cleanup)(void) = cleanups[i];
        cleanups[i] = NULL;
        if (cleanup)
            cleanup();
    }
}

__attribute__((constructor)) static void prepare_threads(void)
{
    pthread_key_create(&exit_key, run_cleanups);
    /* A child must not inherit the lock from a thread that it does not have. */
    pthread_atfork(global_lock, global_unlock, global_unlock);
}

void thread_on_exit(void (*cleanup)(void))
{
    for (int i = 0; i < MAX_CLEANUPS && cleanups[i] != cleanup; i++) {
        if (!cleanups[i]) {
            cleanups[i] = cleanup;
            pthread_setspecific(exit_key, (void *)cleanups);
            return;
        }
    }
}
