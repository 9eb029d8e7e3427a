#include <tracewire/sdk/exec/exec_env.h>

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/idmap.h>

/* In place of an entry in the map of names, once that name has been dealt with. */
#define DONE UINT64_MAX

static uint64_t name_key(const struct tw_exec_store *store, uint32_t entry)
{
    const char *text = tw_exec_store_text(store, entry);

    return tw_hash_bytes(text, tw_exec_env_name_length(text));
}

static int add_change(struct tw_exec_env_delta *delta, const struct tw_exec_store *store,
                      uint32_t before, uint32_t after)
{
    if (before == after || (before && tw_exec_store_state(store, before) == TW_ERROR) ||
        (after && tw_exec_store_state(store, after) == TW_ERROR))
        return 0;
    return TW_ARRAY_ADD(&delta->changes, (struct tw_exec_env_change){before, after});
}

int tw_exec_env_compare(struct tw_exec_env_delta *delta, const struct tw_exec_store *store,
                        uint32_t before, uint32_t after)
{
    struct tw_exec_list old = tw_exec_store_list(store, before),
                        new = tw_exec_store_list(store, after);
    struct tw_idmap names = {0};
    int error = 0;

    delta->changes.count = 0;
    if (before == after)
        return 0;
    for (uint32_t i = old.count; error == 0 && i-- > 0;)
        error = tw_idmap_put(&names, name_key(store, old.items[i]), old.items[i]);
    for (uint32_t i = 0; error == 0 && i < new.count; i++) {
        uint64_t key = name_key(store, new.items[i]);
        uint64_t entry = tw_idmap_get(&names, key);

        if (entry != DONE && (entry || tw_exec_env_is_whole(old)))
            error = add_change(delta, store, entry, new.items[i]);
        error = error < 0 ? error : tw_idmap_put(&names, key, DONE);
    }
    for (uint32_t i = 0; error == 0 && tw_exec_env_is_whole(new) && i < old.count; i++) {
        if (tw_idmap_remove(&names, name_key(store, old.items[i])) == old.items[i])
            error = add_change(delta, store, old.items[i], 0);
    }
    tw_idmap_finish(&names);
    return error;
}
