#include "model/open_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char canary[sizeof((struct shared_log *)0)->canary] = "the open log of tracewire";

struct open_log *open_log_create(struct open_log **list, int fd)
{
    struct open_log *log = malloc(sizeof *log);
    struct shared_log *shared =
        log && ftruncate(fd, STUB_MAPPING) == 0
            ? mmap(NULL, STUB_MAPPING, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    if (shared == MAP_FAILED) {
        free(log);
        return NULL;
    }
    memcpy(shared->canary, canary, sizeof canary);
    for (int i = 0; i < LOG_LINK_COUNT; i++)
        snprintf(shared->links[i], sizeof shared->links[i], "/proc/self/fd/%d", i);
    *log = (struct open_log){*list, list, .users = 1, .shared = shared};
    if (log->next)
        log->next->link = &log->next;
    return *list = log;
}

struct open_log *open_log_share(struct open_log *log)
{
    if (log) {
        open_log_switch(log, false);
        log->users++;
    }
    return log;
}

void open_log_release(struct open_log *log, const struct process *user)
{
    if (!log)
        return;
    open_log_switch(log, false);
    if (log->owner == user)
        log->owner = NULL;
    if (--log->users)
        return;
    *log->link = log->next;
    if (log->next)
        log->next->link = log->link;
    munmap(log->shared, STUB_MAPPING);
    free(log);
}

void open_log_switch(struct open_log *log, bool on)
{
    log->shared->on = on && !log->retired ? LOG_ON : 0;
}

void open_log_retire(struct open_log *log)
{
    log->retired = true;
    open_log_switch(log, false);
}

bool open_log_is_intact(const struct open_log *log)
{
    return memcmp(log->shared->canary, canary, sizeof canary) == 0;
}
