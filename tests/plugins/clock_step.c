/* For LD_PRELOAD: the time of day is off by as many seconds as the link ./clock names. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    char seconds[32] = "";

    if (clock == CLOCK_REALTIME && readlink("clock", seconds, sizeof(seconds) - 1) > 0)
        time->tv_sec += strtol(seconds, NULL, 10);
    return result;
}
