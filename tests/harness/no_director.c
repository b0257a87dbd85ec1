/*
 * Preloaded, it stops the clock of the thread that starts ZGC's cycles: without generations, no flag turns
 * off the warm-up. The thread still wakes when the JVM exits.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *abstime)
{
    char name[16] = {0};
    prctl(PR_GET_NAME, name);
    if (strcmp(name, "ZDirector") == 0 || strcmp(name, "XDirector") == 0)
        return pthread_cond_wait(cond, mutex);
    __typeof__(pthread_cond_timedwait) *timed_wait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
    return timed_wait(cond, mutex, abstime);
}
