#include "ancestry.h"

#include <tracewire/names.h>

#include <errno.h>
#include <stdlib.h>

#define MAX_ENDED_SIZE ((size_t)4 << 20)

/* What a message takes besides its strings. */
#define SIZE_OF_EXEC   1024
#define SIZE_OF_STRING 24
#define SIZE_OF_FD     256

void ancestry_init(struct ancestry *ancestry)
{
    *ancestry = (struct ancestry){0};
    TAILQ_INIT(&ancestry->ended);
}

static void ancestor_destroy(struct ancestor *ancestor)
{
    tw_message_unref(ancestor->exec);
    free(ancestor);
}

void ancestry_finish(struct ancestry *ancestry)
{
    struct ancestor *ancestor;

    for (size_t cursor = 0; (ancestor = tw_idmap_next_ptr(&ancestry->by_id, &cursor, NULL));)
        ancestor_destroy(ancestor);
    tw_idmap_finish(&ancestry->by_id);
}

const struct ancestor *ancestry_find(struct ancestry *ancestry, uint64_t id)
{
    struct ancestor *ancestor = tw_idmap_get_ptr(&ancestry->by_id, id);

    if (ancestor && ancestor->size) {
        TAILQ_REMOVE(&ancestry->ended, ancestor, ended_link);
        TAILQ_INSERT_TAIL(&ancestry->ended, ancestor, ended_link);
    }
    return ancestor;
}

int ancestry_add(struct ancestry *ancestry, const struct tw_message *exec, size_t depth)
{
    if (tw_idmap_get(&ancestry->by_id, tw_message_id(exec)))
        return 0;

    struct ancestor *ancestor = malloc(sizeof(*ancestor));
    if (!ancestor || tw_idmap_put_ptr(&ancestry->by_id, tw_message_id(exec), ancestor) < 0) {
        free(ancestor);
        return -ENOMEM;
    }
    *ancestor = (struct ancestor){.exec = tw_message_ref(exec), .depth = depth};
    return 0;
}

static size_t size_of_strings(const struct tw_value *list)
{
    size_t size = 0;

    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        const char *data;
        size_t length = 0;

        tw_value_bytes(item, &data, &length);
        size += SIZE_OF_STRING + length;
    }
    return size;
}

void ancestry_end(struct ancestry *ancestry, uint64_t id)
{
    struct ancestor *ancestor = tw_idmap_get_ptr(&ancestry->by_id, id);

    if (!ancestor || ancestor->size)
        return;

    struct ancestor *oldest = TAILQ_FIRST(&ancestry->ended);
    while (oldest && ancestry->ended_size > MAX_ENDED_SIZE) {
        struct ancestor *next = TAILQ_NEXT(oldest, ended_link);

        TAILQ_REMOVE(&ancestry->ended, oldest, ended_link);
        tw_idmap_remove(&ancestry->by_id, tw_message_id(oldest->exec));
        ancestry->ended_size -= oldest->size;
        ancestor_destroy(oldest);
        oldest = next;
    }

    ancestor->size = SIZE_OF_EXEC + size_of_strings(tw_message_get(ancestor->exec, TW_FIELD_ARGV)) +
                     size_of_strings(tw_message_get(ancestor->exec, TW_FIELD_ENV)) +
                     SIZE_OF_FD * tw_value_count(tw_message_get(ancestor->exec, TW_FIELD_FDS));
    ancestry->ended_size += ancestor->size;
    TAILQ_INSERT_TAIL(&ancestry->ended, ancestor, ended_link);
}
