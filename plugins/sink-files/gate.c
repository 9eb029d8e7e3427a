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
    if (error == 0 && tw_host_option(host, "baseline") && !gate_is_set(gate))
        return tw_host_fail_option(host, "baseline", "needs --fail-on");
    return error < 0 ? error : baseline_load(&gate->baseline, host, "files");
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
                          below_home(places, path))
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

/* Counts a finding, and returns its fingerprint, which is in footprint->name; 0 without memory. */
static uint32_t add_finding(const struct gate *gate, struct footprint *footprint,
                            struct tw_exec_tree *tree, bool *is_known)
{
    struct tw_buffer *name = &footprint->name;

    *is_known = baseline_has(&gate->baseline, tw_buffer_string(name));
    footprint->known += *is_known;
    footprint->forbidden += !*is_known;
    return name->failed ? 0 : tw_exec_store_add_text(&tree->store, name->data, name->length);
}

static bool counts_as_use(const struct entry *entry)
{
    if (entry->role == ROLE_REFUSED)
        return entry->is_writing;
    return entry->role != ROLE_TEMPORARY || entry->place != TW_PLACE_TEMP;
}

static int judge_entry(const struct gate *gate, struct footprint *footprint,
                       struct tw_file_report *report, struct entry *entry)
{
    entry->is_forbidden = (gate->places & 1U << entry->place) && counts_as_use(entry) &&
                          !allows_path(gate, footprint, &report->places, entry->path);
    if (footprint->name.failed)
        return -ENOMEM;
    if (!entry->is_forbidden)
        return 0;

    /* Whether a write works, and whether its file stays, depends on the machine. */
    bool reads = entry->role == ROLE_INPUT || entry->role == ROLE_LISTED;
    const char *in_home = below_home(&report->places, entry->path);
    tw_buffer_clear(&footprint->name);
    tw_buffer_printf(&footprint->name, "%s %s%s", reads ? "read" : "write", in_home ? "~/" : "",
                     in_home ? in_home : entry->path);
    entry->fingerprint = add_finding(gate, footprint, &report->report.tree, &entry->is_known);
    return entry->fingerprint ? 0 : -ENOMEM;
}

static int judge_peer(const struct gate *gate, struct footprint *footprint,
                      struct tw_exec_tree *tree, struct peer *peer)
{
    const char *name = tw_exec_tree_text(tree, peer->name);

    peer->is_forbidden = gate->network && peer->address && !peer->is_bind &&
                         !allows_peer(gate, name, tw_exec_tree_text(tree, peer->address));
    if (!peer->is_forbidden)
        return 0;
    tw_buffer_clear(&footprint->name);
    tw_buffer_printf(&footprint->name, "network %s", name);
    peer->fingerprint = add_finding(gate, footprint, tree, &peer->is_known);
    return peer->fingerprint ? 0 : -ENOMEM;
}

int gate_apply(const struct gate *gate, struct footprint *footprint, struct tw_file_report *report)
{
    int error = 0;

    for (uint32_t i = 0; i < footprint->entries.count && !error; i++)
        error = judge_entry(gate, footprint, report, &footprint->entries.items[i]);
    for (uint32_t i = 0; i < footprint->peers.count && !error; i++)
        error = judge_peer(gate, footprint, &report->report.tree, &footprint->peers.items[i]);
    return error;
}

bool gate_is_unsure(const struct gate *gate, const struct footprint *footprint,
                    struct tw_file_report *files)
{
    struct tw_report *report = &files->report;
    const struct tw_exec_tree *tree = &report->tree;
    uint32_t offline = 0, homeless = 0;

    for (uint32_t i = 0; i < tree->sources.count; i++) {
        const struct tw_exec_source *source = &tree->sources.items[i];
        struct tw_places places = tw_places_of(tree, source);
        int env = tw_exec_tree_list(tree, source->env).state;

        if (source->exec_count == 0)
            continue;
        offline +=
            gate->network && footprint->has_network && !(source->collected & TW_COLLECTED_NETWORK);
        homeless += gate->places && ((!*places.home && env != TW_OK && env != TW_REDACTED) ||
                                     strcmp(places.home, files->places.home) != 0);
    }
    tw_report_caveat(report, offline, "source", "without network events (trace with --network)");
    tw_report_caveat(report, homeless, "source",
                     "whose home folder is unknown, or not the first one's");
    if (gate->places && (!files->has_files || homeless || report->holes & TW_HOLE_FILES))
        return true;
    return gate->network && (!footprint->has_network || offline || footprint->unreadable_peers ||
                             report->holes & TW_HOLE_NETWORK);
}
