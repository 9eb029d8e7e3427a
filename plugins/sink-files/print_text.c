#include "print.h"

#include <inttypes.h>
#include <sys/param.h>

#define ROW_INDENT 4

/* Without --top, the groups share this many rows, so that the report fits a screen. */
#define SHARED_ROWS 20U
#define LEAST_ROWS  3U

static const struct {
    const char *heading;
    const char *verb;
} roles[ROLE_COUNT] = {
    [ROLE_INPUT] = {"Read", "read"},
    [ROLE_LISTED] = {"Listed", "listed"},
    [ROLE_OUTPUT] = {"Written", "written"},
    [ROLE_REMOVED] = {"Removed", "removed"},
    [ROLE_TEMPORARY] = {"Temporary", "made and removed"},
    [ROLE_REFUSED] = {"Tried without success", "write tried"},
};

/* A run of entries with one role and one place. */
struct group {
    const struct entry *first;
    const struct entry *end;
};

/* A path in the home folder reads as --allow takes it. */
static void print_path(struct tw_file_report *report, const struct entry *entry, size_t length)
{
    struct tw_buffer *out = &report->report.out;
    struct tw_buffer part = {0};

    tw_buffer_add(&part, entry->path, length);

    const char *path = tw_buffer_string(&part), *rest = below_home(&report->places, path);
    if (entry->place == TW_PLACE_HOME && rest && *rest) {
        tw_buffer_add_string(out, "~/");
        tw_report_quoted(&report->report, rest, strlen(rest));
    } else {
        tw_file_report_path(report, path);
    }
    if (length > 1 && (entry->is_folder || entry->path[length]))
        tw_buffer_add_char(out, '/');
    out->failed |= part.failed;
    tw_buffer_finish(&part);
}

static void print_by(struct tw_report *report, const char *verb, uint32_t node)
{
    tw_report_say(report, TW_STYLE_FAINT, "  %s%s", verb, !node ? "" : *verb ? " by " : "by ");
    if (node)
        tw_report_exec(report, node);
    tw_buffer_add_char(&report->out, '\n');
}

/* The length of the path's first `depth` names, or of all of it. */
static size_t prefix_length(const char *path, uint32_t depth)
{
    const char *end = path;

    while (*end && depth-- > 0)
        end = strchrnul(end + 1, '/');
    return (size_t)(end - path);
}

/* The end of the row that starts at `at`: the entries that share a folder `depth` names deep. */
static const struct entry *row_end(const struct entry *at, const struct entry *end, uint32_t depth)
{
    size_t length = prefix_length(at->path, depth);
    const struct entry *next = at + 1;

    while (next < end && at->path[length] && strncmp(next->path, at->path, length + 1) == 0)
        next++;
    return next;
}

static uint32_t count_rows(struct group group, uint32_t depth)
{
    uint32_t rows = 0;

    for (const struct entry *at = group.first; at < group.end; at = row_end(at, group.end, depth))
        rows++;
    return rows;
}

/* The most detail that fits in `top` rows, but enough to have more than one. */
static uint32_t choose_depth(struct group group, uint32_t top)
{
    uint32_t depth = 1;

    if (group.end - group.first <= top)
        return UINT32_MAX;
    while (depth < 64 && (count_rows(group, depth + 1) <= top || count_rows(group, depth) == 1))
        depth++;
    return depth;
}

static const char *noun_of(struct group group)
{
    return group.first->role == ROLE_LISTED ? "folder" : "file";
}

static void print_rows(struct tw_file_report *file_report, struct group group, uint32_t top)
{
    struct tw_report *report = &file_report->report;
    uint32_t depth = choose_depth(group, top), rows = 0;
    const struct entry *at = group.first;

    for (const struct entry *next; at < group.end && rows++ < top; at = next) {
        next = row_end(at, group.end, depth);
        tw_buffer_add_repeated(&report->out, ' ', ROW_INDENT);
        if (next > at + 1) {
            print_path(file_report, at, prefix_length(at->path, depth));
            tw_report_say(report, TW_STYLE_FAINT, "  %td %ss\n", next - at, noun_of(group));
        } else {
            print_path(file_report, at, strlen(at->path));
            print_by(report, "", at->node);
        }
    }
    if (at < group.end)
        tw_report_say(report, TW_STYLE_FAINT, "%*s... and %td more\n", ROW_INDENT, "",
                      group.end - at);
}

/* The group that starts at `first`, which is empty at the end. */
static struct group group_at(const struct footprint *footprint, const struct entry *first)
{
    struct group group = {first, first};

    while (group.end - footprint->entries.items < footprint->entries.count &&
           group.end->role == first->role && group.end->place == first->place)
        group.end++;
    return group;
}

static bool has_rows(struct group group)
{
    return !entry_is_routine(group.first) && group.first->role != ROLE_TEMPORARY &&
           group.first->role != ROLE_LISTED;
}

static uint32_t rows_for_each(const struct footprint *footprint, uint32_t top)
{
    uint32_t groups = 0;

    for (struct group group = group_at(footprint, footprint->entries.items);
         group.first != group.end; group = group_at(footprint, group.end))
        groups += has_rows(group);
    return MIN(top, MAX(LEAST_ROWS, SHARED_ROWS / MAX(groups, 1)));
}

static void print_entries(struct tw_file_report *file_report, const struct footprint *footprint,
                          bool only_counts)
{
    struct tw_report *report = &file_report->report;
    const struct entry *entries = footprint->entries.items;
    bool wants_rows = tw_host_option(report->host, "top") != NULL;
    uint32_t top = wants_rows ? report->top : rows_for_each(footprint, report->top);

    for (struct group group = group_at(footprint, entries); group.first != group.end;
         group = group_at(footprint, group.end)) {
        if (group.first == entries || group.first[-1].role != group.first->role)
            tw_report_heading(report, "%s", roles[group.first->role].heading);
        tw_report_say(report, TW_STYLE_PLAIN, "  %s: ", tw_place_name(group.first->place));
        tw_report_count(report, (uint32_t)(group.end - group.first), noun_of(group));
        tw_buffer_add_char(&report->out, '\n');
        if (wants_rows || (!only_counts && has_rows(group)))
            print_rows(file_report, group, top);
    }
}

static void print_peer(struct tw_report *report, const struct peer *peer)
{
    tw_buffer_add_string(&report->out, "  ");
    tw_report_text(report, peer->op);
    tw_buffer_add_char(&report->out, ' ');
    tw_report_text(report, peer->name);
    if (peer->result != 0 && peer->result != -EINPROGRESS)
        tw_report_say(report, TW_STYLE_REMOVED, " (%s)", tw_describe_errno(peer->result).text);
    print_by(report, "", peer->node);
}

static void print_peers(struct tw_report *report, const struct footprint *footprint)
{
    uint32_t rows = 0;

    for (uint32_t i = 0; i < footprint->peers.count; i++) {
        if (peer_was_never_there(&footprint->peers.items[i]))
            continue;
        if (rows++ == 0)
            tw_report_heading(report, "Network");
        if (rows <= report->top)
            print_peer(report, &footprint->peers.items[i]);
    }
    tw_report_more(report, 2, rows);
}

static void print_forbidden(struct tw_file_report *file_report, const struct footprint *footprint)
{
    struct tw_report *report = &file_report->report;
    uint32_t rows = 0;

    for (uint32_t i = 0; i < footprint->peers.count; i++) {
        if (IS_NEW_FINDING(&footprint->peers.items[i]) && rows++ < report->top)
            print_peer(report, &footprint->peers.items[i]);
    }
    tw_report_more(report, 2, rows);
    rows = 0;
    for (uint32_t i = 0; i < footprint->entries.count; i++) {
        const struct entry *entry = &footprint->entries.items[i];

        if (!IS_NEW_FINDING(entry) || rows++ >= report->top)
            continue;
        tw_report_say(report, TW_STYLE_PLAIN, "  %s ", tw_place_name(entry->place));
        print_path(file_report, entry, strlen(entry->path));
        print_by(report, roles[entry->role].verb, entry->node);
    }
    tw_report_more(report, 2, rows);
}

/* Ends the line that tw_report_verdict began. */
static void print_verdict(struct tw_file_report *file_report, const struct footprint *footprint,
                          enum tw_verdict verdict)
{
    struct tw_report *report = &file_report->report;

    if (verdict == TW_VERDICT_FAIL) {
        tw_report_count(report, footprint->forbidden, "access");
        tw_report_say(report, TW_STYLE_PLAIN, " that --fail-on forbids (--allow GLOB exempts):\n");
        print_forbidden(file_report, footprint);
        tw_buffer_add_char(&report->out, '\n');
    } else if (verdict == TW_VERDICT_UNKNOWN) {
        tw_report_say(report, TW_STYLE_PLAIN,
                      "nothing forbidden was seen, but the trace could hide it; see the end.\n");
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "the trace has nothing %sthat --fail-on forbids.\n",
                      footprint->known ? "new " : "");
    }
    baseline_print_known(report, footprint->known);
}

static void print_totals(struct tw_report *report, const struct footprint *footprint)
{
    uint32_t counts[ROLE_COUNT] = {0}, outside = 0, contacted = 0;

    for (uint32_t i = 0; i < footprint->entries.count; i++) {
        const struct entry *entry = &footprint->entries.items[i];

        counts[entry->role]++;
        outside += entry->place != TW_PLACE_PROJECT && !entry_is_routine(entry);
    }
    for (uint32_t i = 0; i < footprint->peers.count; i++)
        contacted += footprint->peers.items[i].address && !footprint->peers.items[i].is_bind;
    tw_report_say(report, TW_STYLE_PLAIN, "The run read ");
    tw_report_count(report, counts[ROLE_INPUT], "file");
    tw_report_say(report, TW_STYLE_PLAIN, " and wrote %" PRIu32 ". It ", counts[ROLE_OUTPUT]);
    if (!outside && report->holes & TW_HOLE_FILES) {
        tw_report_say(report, TW_STYLE_PLAIN, "was seen only in the project and the system");
    } else if (outside) {
        tw_report_say(report, TW_STYLE_WARNING, "used %" PRIu32 " outside the project", outside);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "kept to the project and the system");
    }
    if (contacted) {
        tw_report_say(report, TW_STYLE_PLAIN, ", and contacted ");
        tw_report_count(report, contacted, "address");
    } else if (footprint->has_network && !footprint->unreadable_peers &&
               !(report->holes & TW_HOLE_NETWORK)) {
        tw_report_say(report, TW_STYLE_PLAIN, ", and contacted no address");
    }
    tw_buffer_add_string(&report->out, ".\n");
}

void print_text(struct tw_file_report *report, const struct footprint *footprint,
                const struct gate *gate, enum tw_verdict verdict)
{
    if (gate_is_set(gate))
        print_verdict(report, footprint, verdict);
    if (report->has_files)
        print_totals(&report->report, footprint);
    print_entries(report, footprint, gate_is_set(gate));
    print_peers(&report->report, footprint);
}
