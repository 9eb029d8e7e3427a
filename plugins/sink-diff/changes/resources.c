#include "changes/resources.h"

#include <tracewire/names.h>

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    char option; /* of the shell's ulimit */
    const char *unit;
} rows[LIMIT_COUNT - 1] = {
    {"as", 'v', " bytes"},     {"core", 'c', " bytes"},      {"cpu", 't', " seconds"},
    {"data", 'd', " bytes"},   {"fsize", 'f', " bytes"},     {"memlock", 'l', " bytes"},
    {"nofile", 'n', " files"}, {"nproc", 'u', " processes"}, {"stack", 's', " bytes"},
};

void limits_finish(struct limits *limits)
{
    TW_ARRAY_FINISH(&limits->sets);
    tw_idmap_finish(&limits->by_source);
    tw_idmap_finish(&limits->by_node);
}

static void read_words(struct limit_words *set, struct tw_exec_store *store,
                       const struct tw_value *limits, const struct tw_value *umask)
{
    char text[96];
    uint64_t value;

    for (size_t i = 0; tw_value_state(limits) == TW_OK && i < TW_COUNT_OF(rows); i++) {
        int length =
            snprintf(text, sizeof(text), "ulimit -%c (%s): ", rows[i].option, rows[i].name);

        if (tw_value_uint(tw_value_get(limits, rows[i].name), &value) == TW_OK)
            snprintf(text + length, sizeof(text) - length, "%" PRIu64 "%s", value, rows[i].unit);
        else
            snprintf(text + length, sizeof(text) - length, "unlimited");
        set->words[i] = tw_exec_store_add_text(store, text, strlen(text));
    }
    if (tw_value_uint(umask, &value) == TW_OK) {
        snprintf(text, sizeof(text), "umask: %04" PRIo64, value);
        set->words[LIMIT_COUNT - 1] = tw_exec_store_add_text(store, text, strlen(text));
    }
}

int limits_add(struct limits *limits, struct tw_exec_tree *tree, const struct tw_message *message)
{
    bool is_exec = tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC);

    if (!is_exec && !tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return 0;

    const struct tw_value *values = tw_message_get(message, TW_FIELD_LIMITS);
    const struct tw_value *umask = tw_message_get(message, TW_FIELD_UMASK);
    if (!values && !umask)
        return 0;

    uint32_t node = is_exec ? tree->nodes.count - 1 : 0;
    struct limit_words set = limits_of(limits, tree, node);
    read_words(&set, &tree->store, values, umask);
    if ((limits->sets.count == 0 ||
         memcmp(&set, &limits->sets.items[limits->sets.count - 1], sizeof(set)) != 0) &&
        TW_ARRAY_ADD(&limits->sets, set) < 0)
        return -ENOMEM;
    if (is_exec)
        return tw_idmap_put(&limits->by_node, node, limits->sets.count);
    return tw_idmap_put(&limits->by_source,
                        tw_idmap_get(&tree->source_by_number, tw_message_source(message)) - 1,
                        limits->sets.count);
}

struct limit_words limits_of(const struct limits *limits, const struct tw_exec_tree *tree,
                             uint32_t node)
{
    uint64_t place = tw_idmap_get(&limits->by_node, node);

    if (!place && node)
        place = tw_idmap_get(&limits->by_source, tw_exec_tree_process(tree, node)->source);
    return place ? limits->sets.items[place - 1] : (struct limit_words){{0}};
}
