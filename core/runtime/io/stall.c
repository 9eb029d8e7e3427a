#include "runtime/io/stall.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

int stall_write(struct stall *stall, int fd, const char *data, size_t size)
{
    int result = 0;

    for (ssize_t count = 1; size && !result;) {
        if (count > 0) {
            stall->give_up = false;
            stall->since = tw_clock_now();
        }
        count = write(fd, data, size);
        if (count > 0) {
            data += count;
            size -= count;
        } else if (count < 0 && errno != EINTR && errno != EAGAIN) {
            result = -errno;
        } else if (stall->give_up) {
            result = -ETIMEDOUT;
        } else if (count < 0 && errno == EAGAIN) {
            /* The command shares the stream, and may have made it non-blocking. */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        }
    }
    stall->since = 0;
    return result;
}
