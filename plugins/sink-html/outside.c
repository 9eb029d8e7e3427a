/* What the run touched outside the project. */
#include "html.h"

#define MOST_ROWS 200 /* of each group */

static void write_row_end(struct html *html, uint32_t node)
{
    write_name(html, NULL, node);
    tw_json_write_close(&html->files.report.out, ']');
}

/* Returns the end of the entries that have the role and the place of the first. */
static uint32_t write_group(struct html *html, uint32_t first)
{
    const struct entry *entries = html->footprint.entries.items, *entry = &entries[first];
    struct tw_buffer *out = &html->files.report.out;
    uint32_t end = first;

    while (end < html->footprint.entries.count && entries[end].role == entry->role &&
           entries[end].place == entry->place)
        end++;
    if (entry->place == TW_PLACE_PROJECT)
        return end;
    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "role", role_key(entry->role));
    tw_json_write_string(out, "place", tw_place_name(entry->place));
    tw_json_write_bool(out, "routine", entry_is_routine(entry));
    tw_json_write_uint(out, "count", end - first);
    tw_json_write_open(out, "rows", '[');
    for (uint32_t i = first; i < end && i - first < MOST_ROWS; i++) {
        tw_json_write_open(out, NULL, '[');
        write_path(html, NULL, entries[i].path);
        write_row_end(html, entries[i].node);
    }
    tw_buffer_add_string(out, "]}");
    return end;
}

static void write_peers(struct html *html)
{
    struct tw_buffer *out = &html->files.report.out;
    uint32_t count = 0;

    tw_json_write_open(out, "network", '{');
    tw_json_write_open(out, "rows", '[');
    for (uint32_t i = 0; i < html->footprint.peers.count; i++) {
        const struct peer *peer = &html->footprint.peers.items[i];

        if (!peer->address || peer->is_bind || count++ >= MOST_ROWS)
            continue;
        tw_json_write_open(out, NULL, '[');
        write_traced(html, NULL, tw_exec_tree_text(&html->files.report.tree, peer->name), SIZE_MAX);
        write_row_end(html, peer->node);
    }
    tw_json_write_close(out, ']');
    tw_json_write_uint(out, "count", count);
    tw_json_write_close(out, '}');
}

int write_outside(struct html *html)
{
    struct tw_buffer *out = &html->files.report.out;

    if (footprint_add_files(&html->footprint, &html->files) < 0)
        return -ENOMEM;
    if (html->footprint.has_network)
        write_peers(html);
    if (!html->files.has_files)
        return 0;
    tw_json_write_open(out, "outside", '[');
    for (uint32_t at = 0; at < html->footprint.entries.count;)
        at = write_group(html, at);
    tw_json_write_close(out, ']');
    return 0;
}
