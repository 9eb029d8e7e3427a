#include "gate.h"

#include <fnmatch.h>
#include <stdio.h>

static int refuse_word(struct tw_host *host, const char *word)
{
    static const char *const words[] = {"network", "home",   "temp", "other",
                                        "system",  "kernel", NULL};
    const char *nearest = tw_nearest_name(word, words);

    if (nearest)
        return tw_host_fail_option(host, "fail-on", "unknown place '%s'; did you mean '%s'?", word,
                                   nearest);
    return tw_host_fail_option(
        host, "fail-on", "unknown place '%s'; give network, home, temp, other, system or kernel",
        word);
}

static int add_word(struct gate *gate, struct tw_host *host, const char *word)
{
    if (strcmp(word, "network") == 0) {
        gate->network = true;
        return 0;
    }
    for (enum tw_place place = 0; place < TW_PLACE_COUNT; place++) {
        if (place != TW_PLACE_PROJECT && strcmp(word, tw_place_name(place)) == 0) {
            gate->places |= 1U << place;
            return 0;
        }
    }
    return refuse_word(host, word);
}

int gate_init(struct gate *gate, struct tw_host *host)
{
    int error = 0;

    *gate = (struct gate){.allowed = tw_host_option(host, "allow")};
    for (const struct tw_value *item = tw_value_first(tw_host_option(host, "fail-on"));
         item && !error; item = tw_value_next(item)) {
        const char *text = "";

        tw_value_bytes(item, &text, NULL);
        do {
            char word[64];
            size_t length = strcspn(text += strspn(text, " "), ", ");

            snprintf(word, sizeof(word), "%.*s", (int)length, text);
            error = add_word(gate, host, word);
            text += length + strspn(text + length, ", ");
        } while (*text && !error);
    }
    return error;
}

/* A pattern that matches a folder allows all that is in it, whether or not it ends in a slash. */
static bool matches(struct tw_buffer *scratch, const char *pattern, const char *text)
{
    size_t length = strlen(pattern);

    tw_buffer_clear(scratch);
    tw_buffer_add(scratch, pattern, length - (length > 0 && pattern[length - 1] == '/'));
    return text && length > 0 && fnmatch(tw_buffer_string(scratch), text, FNM_LEADING_DIR) == 0;
}

static bool allows_path(const struct gate *gate, struct footprint *footprint,
                        const struct tw_places *places, const char *path)
{
    const char *pattern;

    for (const struct tw_value *item = tw_value_first(gate->allowed); item;
         item = tw_value_next(item)) {
        tw_value_bytes(item, &pattern, NULL);
        if (strncmp(pattern, "~/", 2) == 0
                ? matches(&footprint->name, pattern[2] ? pattern + 2 : "*",
                          tw_place_below(places->home, path))
                : matches(&footprint->name, pattern, path))
            return true;
    }
    return false;
}

static bool allows_peer(const struct gate *gate, const char *name, const char *address)
{
    const char *pattern;

    for (const struct tw_value *item = tw_value_first(gate->allowed); item;
         item = tw_value_next(item)) {
        tw_value_bytes(item, &pattern, NULL);
        /* To fnmatch, the brackets of "[::1]:80" would be a set of characters. */
        size_t literal = *pattern == '[' ? strcspn(pattern, "]") : 0;
        if (fnmatch(pattern, address, 0) == 0 ||
            (strncmp(pattern, name, literal) == 0 &&
             fnmatch(pattern + literal, name + literal, 0) == 0))
            return true;
    }
    return false;
}

int gate_apply(const struct gate *gate, struct footprint *footprint,
               const struct tw_file_report *report)
{
    const struct tw_exec_tree *tree = &report->report.tree;

    for (uint32_t i = 0; i < footprint->entries.count; i++) {
        struct entry *entry = &footprint->entries.items[i];
        bool is_in_its_place = entry->role == ROLE_TEMPORARY && entry->place == TW_PLACE_TEMP;

        entry->is_forbidden = (gate->places & 1U << entry->place) && !is_in_its_place &&
                              !allows_path(gate, footprint, &report->places, entry->path);
        footprint->forbidden += entry->is_forbidden;
        if (footprint->name.failed)
            return -ENOMEM;
    }
    for (uint32_t i = 0; i < footprint->peers.count; i++) {
        struct peer *peer = &footprint->peers.items[i];

        peer->is_forbidden = gate->network && peer->address && !peer->is_bind &&
                             !allows_peer(gate, tw_exec_tree_text(tree, peer->name),
                                          tw_exec_tree_text(tree, peer->address));
        footprint->forbidden += peer->is_forbidden;
    }
    return 0;
}

bool gate_fails(const struct gate *gate, const struct footprint *footprint,
                const struct tw_file_report *report)
{
    return footprint->forbidden > 0 ||
           (gate_is_set(gate) && report->report.tree.gaps.lost_touches > 0);
}
