#include <tracewire/sdk/base/clock.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return tw_clock_from_timespec(now);
}

int64_t tw_clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t tw_clock_wall_offset(void)
{
    return read_clock(CLOCK_REALTIME) - tw_clock_now();
}

int64_t tw_clock_from_timespec(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * TW_SECOND + (uint64_t)time.tv_nsec);
}

struct timespec tw_clock_to_timespec(int64_t time_ns)
{
    return (struct timespec){.tv_sec = time_ns / TW_SECOND, .tv_nsec = time_ns % TW_SECOND};
}
