/* Preloaded: fails allocation number FAIL_ALLOC of the process, and says so on standard output. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static atomic_long countdown;

/* The command's process builds its filter with libseccomp, which loops or aborts without memory. */
static void disarm(void)
{
    countdown = 0;
}

static __attribute__((constructor)) void arm(void)
{
    const char *number = getenv("FAIL_ALLOC");

    countdown = number ? strtol(number, NULL, 10) : 0;
    unsetenv("FAIL_ALLOC");
    pthread_atfork(NULL, NULL, disarm);
}

static int fails(void)
{
    if (atomic_fetch_sub(&countdown, 1) != 1 || write(STDOUT_FILENO, "injected\n", 9) < 0)
        return 0;
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}
