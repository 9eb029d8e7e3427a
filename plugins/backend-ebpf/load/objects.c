#include "load/objects.h"

#include "load/embedded.h"
#include "load/kernel_types.h"
#include "load/maps.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define OBJECT_NAME "tracewire"

/* Work for another thread. */
struct job {
    int (*run)(const struct job *job);
    const struct objects *objects;
    const struct btf *kernel;
    int error;
    bool has_thread;
    pthread_t thread;
};

static void *job_run(void *argument)
{
    struct job *job = argument;

    job->error = job->run(job);
    return NULL;
}

static void job_start(struct job *job)
{
    job->has_thread = pthread_create(&job->thread, NULL, job_run, job) == 0;
}

/* Returns its result. A job that got no thread is done here. */
static int job_wait(struct job *job)
{
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    else
        job_run(job);
    return job->error;
}

/* Relocation is to use an empty file, which is filled once the objects say what they need. */
static const char *types_file_create(struct objects *objects, char *path, size_t size)
{
    struct rlimit file_size;

    objects->types_fd = memfd_create("kernel types", MFD_CLOEXEC);
    snprintf(path, size, "/proc/self/fd/%d", objects->types_fd);
    /* Under `ulimit -f`, or with the /proc of another pid namespace, libbpf gets all the types. */
    objects->has_types_fd = access(path, R_OK) == 0 && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                            file_size.rlim_cur == RLIM_INFINITY;
    if (!objects->has_types_fd && objects->types_fd >= 0)
        close(objects->types_fd);
    return objects->has_types_fd ? path : BTF_PATH;
}

static void types_file_close(struct objects *objects)
{
    if (objects->has_types_fd)
        close(objects->types_fd);
    objects->has_types_fd = false;
}

static int open_model(struct objects *objects, const struct settings *settings)
{
    struct bpf_object_open_opts options = {.sz = sizeof options, .object_name = OBJECT_NAME};

    objects->model = embedded_open(settings->collected, 0, &options);
    if (!objects->model)
        return -errno;
    return bpf_map__set_max_entries(bpf_object__find_map_by_name(objects->model, "ring"),
                                    settings->ring_size);
}

static int open_both(struct objects *objects, const struct settings *settings,
                     const struct kernel_features *features, const char *types_path)
{
    struct bpf_object_open_opts options = {
        .sz = sizeof options,
        .object_name = OBJECT_NAME,
        /* With none, libbpf also searches every module, which is slow and needs CAP_SYS_ADMIN. */
        .btf_custom_path = types_path,
    };

    for (int i = 0; i < OBJECT_COUNT; i++) {
        struct bpf_program *program;

        objects->of[i] = embedded_open(settings->collected, features->cast_id, &options);
        if (!objects->of[i])
            return -errno;
        bpf_object__for_each_program(program, objects->of[i])
            bpf_program__set_autoload(program, false);
    }
    return 0;
}

static int fail_to_open(struct tw_host *host, int error)
{
    return tw_host_fail(host, error, "cannot open the eBPF programs: %s", strerror(-error));
}

static int fail_to_load(struct tw_host *host, int error)
{
    if (error == -ENOMEM || error == -EMFILE)
        return tw_host_fail(host, error, "cannot load the eBPF programs: %s", strerror(-error));
    return tw_host_fail(host, error,
                        "the kernel refuses the eBPF programs (%s): they need Linux 6.1 or later, "
                        "not locked down; --verbose says more, and --backend ptrace needs neither",
                        strerror(-error));
}

static int types_write(const struct job *job)
{
    const struct objects *objects = job->objects;

    if (!objects->has_types_fd)
        return 0;
    return kernel_types_write(job->kernel, bpf_object__btf(objects->model), objects->types_fd);
}

static int open_for_kernel(struct objects *objects, const struct settings *settings,
                           struct kernel_features *features, struct tw_host *host)
{
    struct job types = {.run = types_write, .objects = objects, .kernel = features->types};
    char path[32];
    const char *types_path = types_file_create(objects, path, sizeof path);

    job_start(&types);
    int error = kernel_features_find(features, host);
    if (!error && settings->collected)
        kernel_features_find_cast(features);
    if (!error && (error = open_both(objects, settings, features, types_path)))
        fail_to_open(host, error);
    return job_wait(&types) && !error ? fail_to_open(host, types.error) : error;
}

static int make_maps(const struct job *job)
{
    return maps_create(job->objects->model);
}

/* Gives the model's maps to the objects, and closes it. */
static int retire_model(struct objects *objects)
{
    int error = 0;

    for (int i = 0; i < OBJECT_COUNT && !error; i++)
        error = maps_share(objects->model, objects->of[i]);
    bpf_object__close(objects->model);
    objects->model = NULL;
    return error;
}

int objects_open(struct objects *objects, const struct settings *settings,
                 struct kernel_features *features, struct tw_host *host)
{
    struct job maps = {.run = make_maps, .objects = objects};
    int error = open_model(objects, settings);
    if (error)
        return fail_to_open(host, error);

    job_start(&maps);
    error = kernel_features_read(features, host);
    if (!error)
        error = open_for_kernel(objects, settings, features, host);
    kernel_features_finish(features);
    if (job_wait(&maps) && !error)
        return fail_to_load(host, maps.error);
    if (!error && (error = retire_model(objects)))
        fail_to_load(host, error);
    return error;
}

static int load_rest(const struct job *job)
{
    return bpf_object__load(job->objects->of[OBJECT_OF_REST]);
}

int objects_load(struct objects *objects, struct tw_host *host)
{
    struct job rest = {.run = load_rest, .objects = objects};

    job_start(&rest);
    int error = bpf_object__load(objects->of[OBJECT_OF_CALLS]);
    if (job_wait(&rest) && !error)
        error = rest.error;
    types_file_close(objects);
    return error ? fail_to_load(host, error) : 0;
}

int objects_map_fd(const struct objects *objects, const char *name)
{
    return bpf_object__find_map_fd_by_name(objects->of[OBJECT_OF_REST], name);
}

void objects_finish(struct objects *objects)
{
    types_file_close(objects);
    for (int i = 0; i < OBJECT_COUNT; i++)
        bpf_object__close(objects->of[i]);
    bpf_object__close(objects->model);
    *objects = (struct objects){0};
}
