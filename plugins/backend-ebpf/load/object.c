#include "load/object.h"

#include "load/embedded.h"
#include "load/kernel_types.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define OBJECT_NAME "tracewire"

/* Relocation is to use an empty file, which is filled once the object says what it needs. */
static const char *types_file_create(struct object *object, char *path, size_t size)
{
    struct rlimit file_size;

    object->types_fd = memfd_create("kernel types", MFD_CLOEXEC);
    snprintf(path, size, "/proc/self/fd/%d", object->types_fd);
    /* Under `ulimit -f`, or with the /proc of another pid namespace, libbpf gets all the types. */
    object->has_types_fd = access(path, R_OK) == 0 && getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
                           file_size.rlim_cur == RLIM_INFINITY;
    if (!object->has_types_fd && object->types_fd >= 0)
        close(object->types_fd);
    return object->has_types_fd ? path : BTF_PATH;
}

static void types_file_close(struct object *object)
{
    if (object->has_types_fd)
        close(object->types_fd);
    object->has_types_fd = false;
}

static int open_for_kernel(struct object *object, const struct settings *settings,
                           const struct btf *kernel)
{
    char path[32];
    struct bpf_object_open_opts options = {
        .sz = sizeof options,
        .object_name = OBJECT_NAME,
        /* With none, libbpf also searches every module, which is slow and needs CAP_SYS_ADMIN. */
        .btf_custom_path = types_file_create(object, path, sizeof path),
    };
    struct bpf_program *program;

    object->bpf = settings->collected
                      ? bpf_object__open_mem(touches_object, touches_object_size, &options)
                      : bpf_object__open_mem(hooks_object, hooks_object_size, &options);
    if (!object->bpf)
        return -errno;
    bpf_object__for_each_program(program, object->bpf) bpf_program__set_autoload(program, false);
    int error = bpf_map__set_max_entries(bpf_object__find_map_by_name(object->bpf, "ring"),
                                         settings->ring_size);
    if (error || !object->has_types_fd)
        return error;
    return kernel_types_write(kernel, bpf_object__btf(object->bpf), object->types_fd);
}

int object_open(struct object *object, const struct settings *settings,
                struct kernel_features *features, struct tw_host *host)
{
    int error = kernel_features_read(features, host);

    if (!error && (error = open_for_kernel(object, settings, features->types)))
        tw_host_fail(host, error, "cannot open the eBPF programs: %s", strerror(-error));
    kernel_features_finish(features);
    return error;
}

int object_load(struct object *object, struct tw_host *host)
{
    int error = bpf_object__load(object->bpf);

    types_file_close(object);
    if (!error)
        return 0;
    if (error == -ENOMEM || error == -EMFILE)
        return tw_host_fail(host, error, "cannot load the eBPF programs: %s", strerror(-error));
    return tw_host_fail(host, error,
                        "the kernel refuses the eBPF programs (%s): they need Linux 6.1 or later, "
                        "not locked down; --verbose says more, and --backend ptrace needs neither",
                        strerror(-error));
}

int object_map_fd(const struct object *object, const char *name)
{
    return bpf_object__find_map_fd_by_name(object->bpf, name);
}

void object_finish(struct object *object)
{
    types_file_close(object);
    bpf_object__close(object->bpf);
    *object = (struct object){0};
}
