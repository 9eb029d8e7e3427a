#include "this_host.h"

#include "command_events.h"

#include <tracewire/sdk/base/clock.h>

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SAME_BOOT_NS 20000000

static void read_line(const char *path, char *line, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, line, size - 1);

    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

void this_host_init(struct this_host *machine)
{
    *machine = (struct this_host){0};
    gethostname(machine->name, sizeof(machine->name));
    read_line("/proc/sys/kernel/random/boot_id", machine->boot_id, sizeof(machine->boot_id));
    read_line("/etc/machine-id", machine->machine_id, sizeof(machine->machine_id));
}

bool this_host_made(const struct tw_host *host, const struct tw_message *source)
{
    const struct tw_plugin *plugin = tw_host_source_plugin(host, tw_message_input(source));
    int64_t recorded, ours = tw_clock_wall_offset();

    if (plugin && plugin->role == TW_ROLE_BACKEND)
        return true;
    return tw_value_int(tw_message_get(source, TW_FIELD_WALL_OFFSET_NS), &recorded) == TW_OK &&
           recorded > ours - SAME_BOOT_NS && recorded < ours + SAME_BOOT_NS;
}
