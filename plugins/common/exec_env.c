#include "exec_env.h"

#include "hash.h"
#include "idmap.h"

/* In place of an entry in the map of names, once that name has been dealt with. */
#define DONE UINT64_MAX

static uint64_t name_key(const struct exec_store *store, uint32_t entry)
{
    const char *text = exec_store_text(store, entry);

    return hash_bytes(text, exec_env_name_length(text));
}

static bool add_change(struct exec_env_delta *delta, const struct exec_store *store,
                       uint32_t before, uint32_t after)
{
    if (before == after || (before && exec_store_state(store, before) == TW_ERROR) ||
        (after && exec_store_state(store, after) == TW_ERROR))
        return true;
    return ARRAY_PUSH(&delta->changes, (struct exec_env_change){before, after});
}

bool exec_env_compare(struct exec_env_delta *delta, const struct exec_store *store, uint32_t before,
                      uint32_t after)
{
    struct exec_list old = exec_store_list(store, before), new = exec_store_list(store, after);
    struct idmap names = {0};
    bool ok = true;

    delta->changes.count = 0;
    if (before == after)
        return true;
    for (uint32_t i = old.count; ok && i-- > 0;)
        ok = idmap_put(&names, name_key(store, old.items[i]), old.items[i]) == 0;
    for (uint32_t i = 0; ok && i < new.count; i++) {
        uint64_t key = name_key(store, new.items[i]);
        uint64_t entry = idmap_get(&names, key);

        if (entry != DONE && (entry || exec_env_is_whole(old)))
            ok = add_change(delta, store, entry, new.items[i]);
        ok = ok && idmap_put(&names, key, DONE) == 0;
    }
    for (uint32_t i = 0; ok && exec_env_is_whole(new) && i < old.count; i++) {
        if (idmap_remove(&names, name_key(store, old.items[i])) == old.items[i])
            ok = add_change(delta, store, old.items[i], 0);
    }
    idmap_finish(&names);
    return ok;
}
