/* What is collected, and which program each process is running. */
#include "touches.h"

#include "touch_state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

unsigned touches_wanted(const struct tw_host *host)
{
    unsigned bits = 0;

    for (const struct tw_collectable *row = tw_collectables(); row->name; row++) {
        if (tw_host_option_int(host, row->flag + strlen("--")) || tw_source_needed(host, row->name))
            bits |= row->bit;
    }
    if (tw_host_option(host, HASHES_OPTION_KEEP))
        bits |= TW_COLLECTED_CONTENT;
    return bits & (TW_COLLECTED_PROBE | TW_COLLECTED_CONTENT) ? bits | TW_COLLECTED_FILE : bits;
}

struct touches *touches_create(struct tw_host *host)
{
    struct touches *touches = calloc(1, sizeof(*touches));

    if (!touches || !(touches->builder = tw_builder_create())) {
        free(touches);
        return NULL;
    }
    touches->host = host;
    touches->own_mounts_fd = -1;
    touches->collected = touches_wanted(host);
    return touches;
}

int touches_prepare_hashes(struct touches *touches, enum hashes_timing timing)
{
    return touches->collected & TW_COLLECTED_CONTENT
               ? hashes_create(touches->host, timing, &touches->hashes)
               : 0;
}

void touches_caught_up(struct touches *touches, bool is_current)
{
    if (touches->hashes)
        hashes_caught_up(touches->hashes, is_current);
}

void touches_destroy(struct touches *touches)
{
    struct program *program;

    if (!touches)
        return;
    for (size_t cursor = 0; (program = tw_idmap_next_ptr(&touches->programs, &cursor, NULL));)
        program_leave(program);
    hashes_destroy(touches->hashes);
    tw_idmap_finish(&touches->programs);
    tw_idmap_finish(&touches->origins);
    tw_idmap_finish(&touches->known_listeners);
    tw_idmap_finish(&touches->loader_by_file);
    tw_intern_finish(&touches->loaders);
    tw_buffer_finish(&touches->path);
    tw_buffer_finish(&touches->to_path);
    tw_buffer_finish(&touches->scratch);
    tw_buffer_finish(&touches->real);
    tw_buffer_finish(&touches->own_name);
    mounts_finish(&touches->own_mounts);
    mounts_finish(&touches->task_mounts);
    if (touches->own_mounts_fd >= 0)
        close(touches->own_mounts_fd);
    tw_builder_destroy(touches->builder);
    free(touches);
}

void touches_fork(struct touches *touches, pid_t parent, pid_t child)
{
    struct program *program;

    if (!touches->collected)
        return;
    /* An earlier process with that pid is still here if its exit was lost. */
    program_leave(tw_idmap_remove_ptr(&touches->programs, (uint32_t)child));
    touch_origins_fork(touches, parent, child);
    program = program_of(touches, parent);
    if (program && tw_idmap_put_ptr(&touches->programs, (uint32_t)child, program) == 0)
        program->process_count++;
}

/* Takes a process out of its program, which the caller must then leave. */
static struct program *take_program(struct touches *touches, pid_t pid, int64_t time_ns)
{
    struct program *program = tw_idmap_remove_ptr(&touches->programs, (uint32_t)pid);

    if (program && (program->pid == pid || program->process_count == 1))
        touch_send_output(touches, program, pid, time_ns);
    return program;
}

const struct mounts *touches_mounts_of(struct touches *touches, int task, const char *root)
{
    struct stat own, other;

    /* Of a task that may not be looked at, no path is known either. */
    if (fstatat(task, "ns/mnt", &other, 0) < 0 || stat("/proc/self/ns/mnt", &own) < 0 ||
        own.st_ino == other.st_ino)
        return NULL;
    mounts_read(&touches->task_mounts, task, "mountinfo", root);
    return &touches->task_mounts;
}

int touches_send_exec(struct touches *touches, struct tw_message *exec, int task)
{
    char text[PATH_MAX];
    bool wanted = task >= 0 && (touches->collected & TW_COLLECTED_FILE);
    ssize_t length = wanted ? readlinkat(task, "root", text, sizeof text - 1) : 0;
    const char *root = length > 1 ? text : NULL;

    text[length > 0 ? length : 0] = '\0';
    return touches_send_exec_within(touches, exec, task, root,
                                    wanted ? touches_mounts_of(touches, task, root) : NULL);
}

int touches_send_exec_within(struct touches *touches, struct tw_message *exec, int task,
                             const char *root, const struct mounts *mounts)
{
    struct program *previous = NULL;
    int64_t result = -1, time_ns = 0;
    int32_t pid = 0;
    int error;

    if (!touches->collected || !exec)
        return tw_source_send(touches->host, exec);
    tw_message_pid(exec, &pid);
    tw_message_time(exec, &time_ns);
    tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result);
    if (result == 0) {
        previous = take_program(touches, pid, time_ns);
        touch_origins_exec(touches, pid);
    }
    tw_message_ref(exec);
    error = touches_send(touches, exec);
    if (touches->collected & TW_COLLECTED_FILE)
        touch_exec_files(touches, exec, previous, task, root, mounts);
    tw_message_unref(exec);
    program_leave(previous);
    return error;
}

void touches_exit(struct touches *touches, pid_t pid, int64_t time_ns)
{
    if (touches->hashes)
        hashes_exit(touches->hashes, pid, time_ns);
    program_leave(take_program(touches, pid, time_ns));
    tw_idmap_remove(&touches->origins, (uint32_t)pid);
}

void touches_flush(struct touches *touches, int64_t time_ns)
{
    struct program *program;
    uint64_t pid;

    if (touches->hashes)
        hashes_flush(touches->hashes, time_ns);
    for (size_t cursor = 0; (program = tw_idmap_next_ptr(&touches->programs, &cursor, &pid));)
        touch_send_output(touches, program, (pid_t)pid, time_ns);
}

void touches_io_uring(struct touches *touches, pid_t pid, int64_t time_ns)
{
    if (touches->collected)
        touches_skipped(touches, pid, time_ns, NULL, "io_uring",
                        "this program set up an io_uring; any files, connections and error output "
                        "that go through it are not in the trace");
}
