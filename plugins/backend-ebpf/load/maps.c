#include "load/maps.h"

#include <bpf/bpf.h>
#include <unistd.h>

/* libbpf makes and fills those that hold the compiler's constants. */
static bool map_is_shared(const struct bpf_map *map)
{
    return !(bpf_map__map_flags(map) & BPF_F_RDONLY_PROG);
}

static int map_create(struct bpf_map *map)
{
    struct bpf_map_create_opts options = {.sz = sizeof options,
                                          .map_flags = bpf_map__map_flags(map)};
    int fd = bpf_map_create(bpf_map__type(map), bpf_map__name(map), bpf_map__key_size(map),
                            bpf_map__value_size(map), bpf_map__max_entries(map), &options);
    if (fd < 0)
        return fd;

    int error = bpf_map__reuse_fd(map, fd);
    close(fd);
    return error;
}

int maps_create(const struct bpf_object *object)
{
    struct bpf_map *map;
    int error = 0;

    bpf_object__for_each_map (map, object) {
        if (!error && map_is_shared(map))
            error = map_create(map);
    }
    return error;
}

int maps_share(const struct bpf_object *from, const struct bpf_object *to)
{
    struct bpf_map *map;
    int error = 0;

    bpf_object__for_each_map (map, to) {
        if (!error && map_is_shared(map))
            error =
                bpf_map__reuse_fd(map, bpf_object__find_map_fd_by_name(from, bpf_map__name(map)));
    }
    return error;
}
