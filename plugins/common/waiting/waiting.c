#include "waiting.h"

#include "holders.h"
#include "peers.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How many descriptors of one poll are looked at. */
#define MAX_POLLED 64

enum call {
    OTHER,
    READ,
    WRITE,
    LOOK_UP,
    OPEN,
    OPENAT,
    FLOCK,
    FCNTL,
    WAIT,
    WAITID,
    SIGNAL,
    SLEEP,
    FUTEX,
    POLL,
    SELECT,
    EPOLL
};

static const struct {
    long number;
    enum call call;
} calls[] = {
    {SYS_read, READ},
    {SYS_readv, READ},
    {SYS_recvfrom, READ},
    {SYS_recvmsg, READ},
    {SYS_recvmmsg, READ},
    {SYS_accept4, READ},
    {SYS_splice, READ},
    {SYS_write, WRITE},
    {SYS_writev, WRITE},
    {SYS_sendto, WRITE},
    {SYS_sendmsg, WRITE},
    {SYS_sendfile, WRITE},
    {SYS_connect, WRITE},
    {SYS_newfstatat, LOOK_UP},
    {SYS_statx, LOOK_UP},
    {SYS_faccessat, LOOK_UP},
    {SYS_readlinkat, LOOK_UP},
    {SYS_getdents64, LOOK_UP},
    {SYS_openat, OPENAT},
    {SYS_flock, FLOCK},
    {SYS_fcntl, FCNTL},
    {SYS_wait4, WAIT},
    {SYS_waitid, WAITID},
    {SYS_rt_sigsuspend, SIGNAL},
    {SYS_rt_sigtimedwait, SIGNAL},
    {SYS_nanosleep, SLEEP},
    {SYS_clock_nanosleep, SLEEP},
    {SYS_futex, FUTEX},
    {SYS_ppoll, POLL},
    {SYS_pselect6, SELECT},
    {SYS_epoll_pwait, EPOLL},
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, EPOLL},
#endif
#ifdef SYS_accept
    {SYS_accept, READ},
#endif
#ifdef __x86_64__
    {SYS_open, OPEN},
    {SYS_access, LOOK_UP},
    {SYS_readlink, LOOK_UP},
    {SYS_pause, SIGNAL},
    {SYS_poll, POLL},
    {SYS_select, SELECT},
    {SYS_epoll_wait, EPOLL},
#endif
};

/* The reading of one process. */
struct reading {
    struct holders *holders;
    struct procfs *procfs;
    struct wait *wait;
    pid_t pid;
    int task;      /* the thread that is being read */
    bool is_stdin; /* the descriptor that is being read is */
    uint32_t threads;
    uint32_t blocked_on_mutex;
};

static void offer(struct reading *reading, enum wait_kind on, const char *path, pid_t holder)
{
    struct wait *wait = reading->wait;

    if (on < wait->on || (on == wait->on && (wait->holder || !holder)))
        return;
    wait->on = on;
    wait->holder = holder;
    wait->is_stdin = reading->is_stdin;
    snprintf(wait->path, sizeof(wait->path), "%s", path);
}

/* Returns how many bytes it read. */
static size_t read_file(const struct reading *reading, const char *name, uint64_t offset,
                        void *data, size_t size)
{
    int fd = procfs_open_file(reading->task, name);
    ssize_t length = fd >= 0 ? pread(fd, data, size, (off_t)offset) : 0;

    procfs_close_task(fd);
    return length > 0 ? length : 0;
}

/* `link` is below the folder `task`. */
static bool read_link(int task, const char *link, char name[PATH_MAX])
{
    ssize_t length = readlinkat(task, link, name, PATH_MAX - 1);

    name[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static void offer_socket(struct reading *reading, uint64_t inode, bool is_polled)
{
    struct peer peer = peer_find(reading->task, inode);
    char name[32];

    snprintf(name, sizeof(name), "socket:[%" PRIu64 "]", peer.inode);

    pid_t holder = holders_find(reading->holders, name, HOLDS_WRITE_END, reading->pid);
    if (holder || *peer.address || !is_polled)
        offer(reading, WAIT_SOCKET, peer.address, holder);
}

/* An event loop also polls pipes and sockets of its own, which have no other holder. */
static void offer_descriptor(struct reading *reading, int fd, bool writes, bool is_polled)
{
    char link[32], name[PATH_MAX];
    struct stat file;

    snprintf(link, sizeof(link), "fd/%d", fd);
    if (!read_link(reading->task, link, name))
        return;
    reading->is_stdin = fd == STDIN_FILENO && !writes;
    if (!writes &&
        (tw_word_starts_with(name, "/dev/tty") || tw_word_starts_with(name, "/dev/pts/"))) {
        offer(reading, WAIT_INPUT, name, 0);
    } else if (fstatat(reading->task, link, &file, 0) < 0) {
        return;
    } else if (S_ISSOCK(file.st_mode)) {
        offer_socket(reading, file.st_ino, is_polled);
    } else if (S_ISFIFO(file.st_mode)) {
        pid_t holder = holders_find(reading->holders, name,
                                    writes ? HOLDS_READ_END : HOLDS_WRITE_END, reading->pid);

        if (holder || !is_polled)
            offer(reading, WAIT_PIPE, name, holder);
    }
}

static void offer_lock(struct reading *reading, int fd)
{
    char link[32], name[PATH_MAX];

    snprintf(link, sizeof(link), "fd/%d", fd);
    read_link(reading->task, link, name);
    offer(reading, WAIT_LOCK, name, holders_find(reading->holders, name, HOLDS_LOCK, reading->pid));
}

/* The open of a FIFO waits until its other end is opened too. */
static void offer_open(struct reading *reading, int folder, uint64_t address)
{
    char path[PATH_MAX] = "", link[PATH_MAX + 32];
    struct stat file;

    read_file(reading, "mem", address, path, sizeof(path) - 1);
    if (*path == '/' || folder == AT_FDCWD)
        snprintf(link, sizeof(link), "%s/%s", *path == '/' ? "root" : "cwd", path);
    else
        snprintf(link, sizeof(link), "fd/%d/%s", folder, path);

    int fd = openat(reading->task, link, O_PATH | O_CLOEXEC);
    snprintf(link, sizeof(link), "self/fd/%d", fd);
    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
        read_link(reading->procfs->fd, link, path))
        offer(reading, WAIT_PIPE, path, 0);
    procfs_close_task(fd);
}

static void offer_poll(struct reading *reading, uint64_t address, uint32_t count)
{
    struct pollfd fds[MAX_POLLED];
    size_t size = (count < MAX_POLLED ? count : MAX_POLLED) * sizeof(*fds);

    size = read_file(reading, "mem", address, fds, size);
    for (size_t i = 0; i < size / sizeof(*fds); i++)
        offer_descriptor(reading, fds[i].fd, fds[i].events & POLLOUT, true);
    if (count == 0)
        offer(reading, WAIT_SLEEP, "", 0);
}

static void offer_select(struct reading *reading, const uint64_t *args)
{
    for (int writes = 0; writes < 2; writes++) {
        fd_set set;

        FD_ZERO(&set);
        read_file(reading, "mem", args[1 + writes], &set, sizeof(set));
        for (int fd = 0; fd < (int)args[0] && fd < FD_SETSIZE; fd++) {
            if (FD_ISSET(fd, &set))
                offer_descriptor(reading, fd, writes, true);
        }
    }
    if ((int)args[0] == 0)
        offer(reading, WAIT_SLEEP, "", 0);
}

/* Its fdinfo has a line "tfd: FD events: MASK ..." for each descriptor. */
static void offer_epoll(struct reading *reading, int fd)
{
    char name[32], text[MAX_POLLED * 100] = "", *at = text;

    snprintf(name, sizeof(name), "fdinfo/%d", fd);
    read_file(reading, name, 0, text, sizeof(text) - 1);
    while ((at = strstr(at, "tfd:"))) {
        fd = (int)strtol(at + strlen("tfd:"), &at, 10);
        if (tw_word_starts_with(at, " events:"))
            offer_descriptor(reading, fd, !(strtoul(at + strlen(" events:"), NULL, 16) & POLLIN),
                             true);
    }
}

/* 0 if it has none. */
static pid_t oldest_child(struct reading *reading, pid_t tid)
{
    char name[48], text[16] = "";

    snprintf(name, sizeof(name), "task/%d/children", tid);
    read_file(reading, name, 0, text, sizeof(text) - 1);
    return *text ? procfs_local_pid(reading->procfs, (pid_t)strtol(text, NULL, 10)) : 0;
}

static enum call find_call(struct reading *reading, long number)
{
    char function[64] = "";

    for (size_t i = 0; i < TW_COUNT_OF(calls); i++) {
        if (calls[i].number == number)
            return calls[i].call;
    }
    /* A call that was resumed after a signal keeps its arguments, but not its number. */
    if (number == SYS_restart_syscall)
        read_file(reading, "wchan", 0, function, sizeof(function) - 1);
    return strstr(function, "nanosleep") ? SLEEP : strstr(function, "poll") ? POLL : OTHER;
}

static void offer_call(struct reading *reading, pid_t tid, enum call call, const uint64_t *args)
{
    int first = (int)args[0], second = (int)args[1];
    pid_t child;

    switch (call) {
    case READ:
    case WRITE:
        offer_descriptor(reading, first, call == WRITE, false);
        break;
    case OPEN:
    case OPENAT:
        offer_open(reading, call == OPEN ? AT_FDCWD : first, args[call == OPENAT]);
        break;
    case FLOCK:
    case FCNTL:
        if (call == FLOCK || second == F_SETLKW || second == F_OFD_SETLKW)
            offer_lock(reading, first);
        break;
    case WAIT:
    case WAITID:
        child = call == WAIT ? first : first == P_PID ? second : 0;
        offer(reading, WAIT_CHILD, "", child > 0 ? child : oldest_child(reading, tid));
        break;
    case SIGNAL:
    case SLEEP:
        child = call == SIGNAL ? oldest_child(reading, tid) : 0;
        offer(reading, child ? WAIT_CHILD : WAIT_SLEEP, "", child);
        break;
    case FUTEX:
        reading->blocked_on_mutex += args[3] == 0; /* it has no timeout */
        break;
    case POLL:
        offer_poll(reading, args[0], second);
        break;
    case SELECT:
        offer_select(reading, args);
        break;
    case EPOLL:
        offer_epoll(reading, first);
        if (tid == reading->pid && (int)args[3] > 0) /* an event loop's timer */
            offer(reading, WAIT_SLEEP, "", 0);
        break;
    default:
        break;
    }
}

/* A program of another word size has other numbers for its calls. */
static bool is_native(const struct reading *reading)
{
    char elf_class = 0;

    read_file(reading, "exe", EI_CLASS, &elf_class, 1);
    return elf_class == (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32);
}

static void read_call(struct reading *reading, pid_t tid, char state)
{
    char text[256] = "", *at;
    uint64_t args[4];

    read_file(reading, "syscall", 0, text, sizeof(text) - 1);

    long number = strtol(text, &at, 10);
    enum call call = at > text && is_native(reading) ? find_call(reading, number) : OTHER;

    for (size_t i = 0; i < TW_COUNT_OF(args); i++)
        args[i] = strtoull(at, &at, 16);
    /* A busy process is often found where the tracer has stopped it. */
    if (state == 'R' || *text == 'r' || (state == 't' && call >= WRITE && call <= OPENAT))
        offer(reading, WAIT_CPU, "", 0);
    else
        offer_call(reading, tid, call, args);
}

static void read_thread(void *context, pid_t tid)
{
    struct reading *reading = context;
    const char *state = NULL;

    reading->is_stdin = false;
    reading->task = procfs_open_task(reading->procfs, reading->pid, tid);
    if (procfs_read(reading->procfs, reading->task, "stat") > 0)
        state = procfs_stat_field(reading->procfs->text, PROCFS_STAT_STATE);
    if (state && *state != 'Z' && *state != 'X') {
        reading->threads++;
        read_call(reading, tid, *state);
    }
    procfs_close_task(reading->task);
}

static bool read_process(struct holders *holders, pid_t pid, struct wait *wait)
{
    struct reading reading = {holders, holders->procfs, wait, .pid = pid};
    int process = procfs_open_task(reading.procfs, pid, pid);

    *wait = (struct wait){.on = WAIT_UNKNOWN};
    procfs_each_thread(reading.procfs, process, read_thread, &reading);
    procfs_close_task(process);
    if (reading.blocked_on_mutex == reading.threads)
        wait->on = WAIT_LOCK;
    return reading.threads > 0;
}

bool waiting_read(pid_t pid, struct wait *wait)
{
    struct procfs procfs;
    struct holders holders = {.procfs = &procfs};

    procfs_init(&procfs);

    bool is_alive = read_process(&holders, pid, wait);
    holders_finish(&holders);
    procfs_finish(&procfs);
    return is_alive;
}

const char *waiting_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {
        [WAIT_UNKNOWN] = "unknown", [WAIT_SLEEP] = "sleep", [WAIT_SOCKET] = "socket",
        [WAIT_PIPE] = "pipe",       [WAIT_CHILD] = "child", [WAIT_INPUT] = "input",
        [WAIT_LOCK] = "lock",       [WAIT_CPU] = "cpu",
    };

    return names[kind];
}

static struct tw_message *build_event(struct tw_builder *builder, pid_t pid,
                                      const struct wait *wait)
{
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_WAITING);
    tw_build_time(builder, tw_clock_now());
    tw_build_pid(builder, pid);
    tw_build_int(builder, TW_FIELD_BY, 0);
    tw_build_string(builder, TW_FIELD_ON, waiting_kind_name(wait->on));
    if (*wait->path)
        tw_build_string(builder, TW_FIELD_PATH, wait->path);
    if (wait->holder)
        tw_build_int(builder, TW_FIELD_HOLDER, wait->holder);
    return tw_build_finish(builder);
}

void waiting_answer(struct tw_host *host, struct tw_builder *builder,
                    const struct tw_message *request, const struct tw_idmap *pids)
{
    struct procfs procfs;
    struct holders holders = {.procfs = &procfs};
    struct wait wait;
    uint64_t pid;

    procfs_init(&procfs);
    for (size_t cursor = 0; tw_idmap_next(pids, &cursor, &pid);) {
        if (!read_process(&holders, (pid_t)pid, &wait))
            continue;
        /* Standard input that no traced process feeds comes from whoever started the command. */
        if ((wait.on == WAIT_PIPE || wait.on == WAIT_SOCKET) && wait.is_stdin &&
            !tw_idmap_get(pids, wait.holder))
            wait.on = WAIT_INPUT;
        tw_source_send(host, build_event(builder, (pid_t)pid, &wait));
    }
    holders_finish(&holders);
    procfs_finish(&procfs);
    tw_build_begin(builder, TW_CLASS_STATE, TW_STATE_WAITING_REPORTED);
    tw_build_time(builder, tw_clock_now());
    tw_build_uint(builder, TW_FIELD_REQUEST, tw_message_id(request));
    tw_source_send(host, tw_build_finish(builder));
}
