#include "touch/prediction.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>

#include <sys/resource.h>
#include <unistd.h>

#define AWAIT_STEP_US 50
#define AWAIT_STEPS   2000
#define AMPLE_RUN_NS  (20 * TW_MILLISECOND)

/* A hash of all that decides whether an open is allowed; 0 if that cannot be read. */
static uint64_t permissions_of(struct procfs *procfs, pid_t pid, ssize_t status_length)
{
    static const char *const keys[] = {"Uid", "Gid", "Groups", "CapEff"};
    struct rlimit files;
    if (status_length < 0 || prlimit(pid, RLIMIT_NOFILE, NULL, &files) < 0)
        return 0;
    /* A process that has lowered its limit is likely to reach it. */
    uint64_t hash = files.rlim_cur < 1024 ? (uint64_t)pid : 0;
    for (size_t i = 0; i < TW_COUNT_OF(keys); i++) {
        const char *line = procfs_field(procfs, keys[i]);
        if (!line)
            return 0;
        hash = tw_hash_add(hash, tw_hash_bytes(line, strcspn(line, "\n")));
    }
    return hash;
}

static bool has_our_permissions(struct tracer *tracer, struct thread *thread)
{
    struct procfs *procfs = &tracer->procfs;
    if (!tracer->own_permissions)
        tracer->own_permissions =
            permissions_of(procfs, getpid(), procfs_read(procfs, procfs->fd, "thread-self/status"));
    if (thread->permissions == PERMISSIONS_UNKNOWN) {
        ssize_t length = procfs_read_file(procfs, tracer_file(tracer, thread, TASK_STATUS));
        uint64_t theirs = permissions_of(procfs, thread->process->pid, length);
        thread->permissions =
            theirs && theirs == tracer->own_permissions ? PERMISSIONS_SAME : PERMISSIONS_DIFFER;
    }
    return thread->permissions == PERMISSIONS_SAME;
}

struct view prediction_view(struct tracer *tracer, struct thread *thread, char root[PATH_MAX])
{
    struct view view = {.proc = tracer->procfs.fd,
                        .task = tracer_file(tracer, thread, TASK_FOLDER)};
    if (!thread->process->isolated)
        view.is_ours = has_our_permissions(tracer, thread);
    else if (read_link(view.task, "root", root) && strcmp(root, "/") != 0)
        view.root = root;
    return view;
}

void prediction_forget_permissions(struct process *process)
{
    for (struct thread *thread = process->threads; thread; thread = thread->next)
        thread->permissions = PERMISSIONS_UNKNOWN;
}

/* Paths that differ may still lead to one file, so only their last names are compared. */
static uint64_t hash_last_name(const char *path)
{
    const char *end = path + strlen(path);
    while (end > path && end[-1] == '/')
        end--;
    const char *start = end;
    while (start > path && start[-1] != '/')
        start--;
    return tw_hash_bytes(start, (size_t)(end - start)) | 1;
}

void prediction_note(struct thread *thread, const struct path_argument *path)
{
    thread->predicted_name = hash_last_name(path->file.real ? path->file.real : path->file.name);
}

/*
 * A thread has made its call once it sleeps, stops or has had ample time on a processor. A little
 * time proves nothing, as it may all have gone on the way from the stop to the call.
 */
static void await_progress(struct procfs *procfs, const struct thread *thread)
{
    while (thread->process->lane->resuming)
        usleep(AWAIT_STEP_US);
    int task = procfs_open_task(procfs, thread->process->pid, thread->tid);
    int64_t first = 0;
    for (int step = 0; step < AWAIT_STEPS && procfs_read(procfs, task, "stat") > 0; step++) {
        const char *state = procfs_stat_field(procfs->text, PROCFS_STAT_STATE);
        if (!state || *state != 'R' || procfs_read(procfs, task, "schedstat") <= 0)
            break;
        int64_t run_ns = strtoll(procfs->text, NULL, 10);
        if (step == 0)
            first = run_ns;
        if (run_ns - first >= AMPLE_RUN_NS)
            break;
        usleep(AWAIT_STEP_US);
    }
    procfs_close_task(task);
}

void prediction_await(struct tracer *tracer, const struct path_argument *changed)
{
    const struct file_name *file = &changed->file;
    if (!file->name)
        return;
    uint64_t name = hash_last_name(file->name);
    size_t cursor = 0;
    for (struct thread *thread;
         (thread = tw_idmap_next_ptr(&tracer->tasks.threads, &cursor, NULL));) {
        if (thread->predicted_name == name) {
            await_progress(&tracer->procfs, thread);
            thread->predicted_name = 0;
        }
    }
}
