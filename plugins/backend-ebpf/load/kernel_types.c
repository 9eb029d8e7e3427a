#include "load/kernel_types.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/idmap.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct excerpt {
    const struct btf *kernel;
    struct btf *types;
    struct tw_idmap ids; /* in `types`, by those in `kernel` */
    int error;
};

/* A hash of the name without a suffix such as ___before_6_8; 0 for a type that is not looked up. */
static uint64_t name_key(const struct btf *btf, uint32_t id, bool is_local)
{
    const struct btf_type *type = btf__type_by_id(btf, id);
    if (!type->name_off || !(btf_is_composite(type) || btf_is_any_enum(type)))
        return 0;
    const char *name = btf__name_by_offset(btf, type->name_off);
    const char *suffix = is_local ? strstr(name, "___") : NULL;
    return tw_hash_bytes(name, suffix ? (size_t)(suffix - name) : strlen(name)) | 1;
}

/* Returns the type's id in the excerpt. The ids within the copy are still the kernel's. */
static uint32_t take(struct excerpt *excerpt, uint32_t kernel_id)
{
    int id = (int)tw_idmap_get(&excerpt->ids, kernel_id);
    if (id || !kernel_id || excerpt->error)
        return (uint32_t)id;
    id =
        btf__add_type(excerpt->types, excerpt->kernel, btf__type_by_id(excerpt->kernel, kernel_id));
    excerpt->error = id < 0 ? id : tw_idmap_put(&excerpt->ids, kernel_id, (uint64_t)id);
    return (uint32_t)id;
}

/* Where a copy keeps the id of its nth part; NULL past the last. Taking a type moves the copies. */
static uint32_t *part_of(const struct excerpt *excerpt, uint32_t id, uint32_t n)
{
    struct btf_type *type = (struct btf_type *)btf__type_by_id(excerpt->types, id);
    if (btf_is_composite(type))
        return n < btf_vlen(type) ? &btf_members(type)[n].type : NULL;
    if (btf_is_array(type))
        return n == 0 ? &btf_array(type)->type : n == 1 ? &btf_array(type)->index_type : NULL;
    if (btf_is_ptr(type))
        type->type = 0;
    return n == 0 && (btf_is_typedef(type) || btf_is_mod(type)) ? &type->type : NULL;
}

static void take_named(struct excerpt *excerpt, const struct btf *local)
{
    struct tw_idmap names = {0};
    for (uint32_t id = 1; id < btf__type_cnt(local) && !excerpt->error; id++)
        excerpt->error = tw_idmap_put(&names, name_key(local, id, true), 1);
    for (uint32_t id = 1, count = btf__type_cnt(excerpt->kernel); id < count; id++) {
        uint64_t key = name_key(excerpt->kernel, id, false);
        if (key && tw_idmap_get(&names, key))
            take(excerpt, id);
    }
    tw_idmap_finish(&names);
}

static void take_parts(struct excerpt *excerpt)
{
    for (uint32_t id = 1; id < btf__type_cnt(excerpt->types); id++) {
        for (uint32_t n = 0; part_of(excerpt, id, n); n++) {
            uint32_t part = take(excerpt, *part_of(excerpt, id, n));
            *part_of(excerpt, id, n) = part;
        }
    }
}

int kernel_types_write(const struct btf *kernel, const struct btf *local, int fd)
{
    struct excerpt excerpt = {.kernel = kernel, .types = btf__new_empty()};
    if (!excerpt.types)
        return -errno;
    take_named(&excerpt, local);
    take_parts(&excerpt);

    uint32_t size = 0;
    const void *bytes = excerpt.error ? NULL : btf__raw_data(excerpt.types, &size);
    if (!excerpt.error && (!bytes || write(fd, bytes, size) != (ssize_t)size))
        excerpt.error = -EIO;
    btf__free(excerpt.types);
    tw_idmap_finish(&excerpt.ids);
    return excerpt.error;
}
