/* The answer to --file: who wrote it, who read it, and where they looked first. */
#include "why.h"

#include "path_query.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#include <inttypes.h>

/* When several files match, text shows so many execs of each unless --top is given. */
#define BRIEF_ROWS 3

enum role { WRITER, READER, REMOVER, REFUSED, MISSED, ROLES };

/* An access that the answer lists. */
struct use {
    uint32_t path; /* the file that it is listed under */
    uint32_t access;
    uint32_t order; /* the first use of that file */
    enum role role;
};

struct finder {
    struct why *why;
    struct tw_report *report;
    const struct tw_accesses *accesses;
    struct path_query query;
    uint32_t *previous; /* by access: the one before it of the same exec */
    TW_ARRAY(struct use) uses;
    struct tw_idmap seen;   /* by exec, path and role */
    struct tw_idmap firsts; /* by path, and whether it was missed */
};

static int add_use(struct finder *finder, enum role role, uint32_t path, uint32_t index)
{
    uint64_t key = tw_hash_add(tw_idmap_key(finder->accesses->list.items[index].node, path), role);
    uint32_t order = tw_idmap_get(&finder->firsts, tw_idmap_key(path, role == MISSED));

    if (tw_idmap_get(&finder->seen, key))
        return 0;
    order = order ? order : index;
    if (tw_idmap_put(&finder->seen, key, 1) < 0 ||
        tw_idmap_put(&finder->firsts, tw_idmap_key(path, role == MISSED), order) < 0)
        return -ENOMEM;
    return TW_ARRAY_ADD(&finder->uses, (struct use){path, index, order, role});
}

static const char *name_of(const struct finder *finder, uint32_t access)
{
    return tw_word_basename(
        tw_exec_tree_text(&finder->report->tree, finder->accesses->list.items[access].path));
}

/* A search tries one name in several folders, and the linker's tries libx.so and libx.a in each. */
static bool is_same_search(const char *found, const char *missed)
{
    size_t stem = strcspn(found, ".");

    return strcmp(found, missed) == 0 || (tw_word_starts_with(found, "lib") && found[stem] &&
                                          strncmp(found, missed, stem + 1) == 0);
}

static int add_reader(struct finder *finder, uint32_t path, uint32_t index)
{
    const struct tw_access *list = finder->accesses->list.items;
    int error = add_use(finder, READER, path, index);

    for (uint32_t at = finder->previous[index]; error == 0 && at; at = finder->previous[at]) {
        if (list[at].is_via_link || list[at].op == TW_ACCESS_PROBE)
            continue;
        if (list[at].op != TW_ACCESS_MISSING && list[at].op != TW_ACCESS_DENIED)
            break;
        if (is_same_search(name_of(finder, index), name_of(finder, at)))
            error = add_use(finder, list[at].op == TW_ACCESS_DENIED ? REFUSED : MISSED,
                            list[at].path, at);
    }
    return error;
}

/* After `gen > tmp; mv tmp out`, both gen and mv made out. */
static int add_writer(struct finder *finder, uint32_t path, uint32_t index)
{
    const struct tw_accesses *accesses = finder->accesses;
    uint32_t origin = tw_accesses_origin(accesses, accesses->list.items[index].version);

    if (add_use(finder, WRITER, path, accesses->versions.items[origin].access) < 0)
        return -ENOMEM;
    return add_use(finder, WRITER, path, index);
}

static int add_access(struct finder *finder, uint32_t index)
{
    const struct tw_access *access = &finder->accesses->list.items[index];
    uint32_t real = finder->accesses->files.items[access->file].path;

    if (access->is_handed_on || access->is_via_link ||
        (!path_query_matches(&finder->query, access->path) &&
         !path_query_matches(&finder->query, real)))
        return 0;
    switch (access->op) {
    case TW_ACCESS_WRITE:
        return add_writer(finder, real, index);
    case TW_ACCESS_MISSING:
        return add_use(finder, MISSED, access->path, index);
    case TW_ACCESS_REMOVE:
    case TW_ACCESS_MOVE:
        return add_use(finder, REMOVER, real, index);
    case TW_ACCESS_TOUCH:
        return add_use(finder, WRITER, real, index);
    case TW_ACCESS_DENIED:
        return add_use(finder, REFUSED, access->path, index);
    case TW_ACCESS_READ:
    case TW_ACCESS_LIST:
        return add_reader(finder, real, index);
    default:
        return 0;
    }
}

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = left, *b = right;

    if ((a->role == MISSED) != (b->role == MISSED))
        return a->role == MISSED ? 1 : -1;
    if (a->order != b->order)
        return TW_ARRAY_ORDER(a->order, b->order);
    if (a->path != b->path)
        return TW_ARRAY_ORDER(a->path, b->path);
    return a->role != b->role ? TW_ARRAY_ORDER(a->role, b->role)
                              : TW_ARRAY_ORDER(a->access, b->access);
}

static int find_uses(struct finder *finder)
{
    uint32_t *latest = calloc(finder->report->tree.nodes.count, sizeof(*latest));
    int error = latest && finder->previous ? 0 : -ENOMEM;

    for (uint32_t i = 1; error == 0 && i < finder->accesses->list.count; i++) {
        finder->previous[i] = latest[finder->accesses->list.items[i].node];
        latest[finder->accesses->list.items[i].node] = i;
        error = add_access(finder, i);
    }
    free(latest);
    TW_ARRAY_SORT(&finder->uses, compare_uses);
    return error;
}

static void write_uses(struct finder *finder)
{
    static const char *const keys[ROLES] = {"writers", "readers", "removers", "refused", "missed"};
    struct tw_report *report = finder->report;

    tw_json_write_string(&report->out, "file", finder->query.text);
    for (enum role role = 0; role < ROLES; role++) {
        tw_json_write_open(&report->out, keys[role], '[');
        for (uint32_t i = 0, shown = 0; i < finder->uses.count; i++) {
            const struct use *use = &finder->uses.items[i];
            const struct tw_access *access = &finder->accesses->list.items[use->access];

            if (use->role != role || shown++ >= report->top)
                continue;
            tw_json_write_open(&report->out, NULL, '{');
            if (access->node) {
                tw_report_json_exec_members(report, access->node);
                tw_json_write_uint(&report->out, "time_ns", tw_access_time(access, &report->tree));
            }
            tw_report_json_text(report, "path", use->path);
            if (access->path != use->path)
                tw_report_json_text(report, "as", access->path);
            if (role == REFUSED)
                tw_json_write_string(&report->out, "error", tw_describe_errno(access->result).text);
            if (access->is_writing)
                tw_json_write_bool(&report->out, "writing", true);
            if (access->op == TW_ACCESS_TOUCH)
                tw_json_write_bool(&report->out, "touched", true);
            tw_json_write_close(&report->out, '}');
        }
        tw_json_write_close(&report->out, ']');
    }
}

static void print_path(struct finder *finder, uint32_t path)
{
    tw_file_report_path(&finder->why->files, tw_exec_tree_text(&finder->report->tree, path));
}

static void print_exec(struct tw_report *report, uint32_t node)
{
    if (node)
        tw_report_exec(report, node);
    else
        tw_report_say(report, TW_STYLE_PLAIN, "a program that began before the trace");
}

static void print_use(struct finder *finder, const struct use *use)
{
    const struct tw_access *access = &finder->accesses->list.items[use->access];
    const char *verb = access->op == TW_ACCESS_READ                                 ? "read"
                       : access->op == TW_ACCESS_LIST                               ? "listed"
                       : access->op == TW_ACCESS_REMOVE                             ? "removed"
                       : access->op == TW_ACCESS_MOVE                               ? "renamed"
                       : access->op == TW_ACCESS_TOUCH                              ? "touched"
                       : access->op == TW_ACCESS_DENIED                             ? "tried"
                       : finder->accesses->versions.items[access->version].is_moved ? "put there"
                                                                                    : "written";

    tw_report_say(finder->report, TW_STYLE_PLAIN, "  %s by ", access->is_loaded ? "loaded" : verb);
    print_exec(finder->report, access->node);
    if (access->path != use->path) {
        tw_report_say(finder->report, TW_STYLE_FAINT, " as ");
        print_path(finder, access->path);
    }
    if (use->role == REFUSED)
        tw_report_say(finder->report, TW_STYLE_REMOVED, ", which was not allowed to %s it (%s)",
                      access->is_writing ? "change" : "use",
                      tw_describe_errno(access->result).text);
    tw_buffer_add_char(&finder->report->out, '\n');
}

static void print_file(struct finder *finder, const struct use *uses, uint32_t count,
                       uint32_t limit)
{
    struct tw_report *report = finder->report;
    uint32_t counts[ROLES] = {0};

    for (uint32_t i = 0; i < count; i++)
        counts[uses[i].role]++;
    tw_report_style(report, TW_STYLE_STRONG);
    print_path(finder, uses->path);
    tw_report_style(report, TW_STYLE_PLAIN);
    tw_buffer_add_string(&report->out, counts[READER] ? " was read by " : " was not read");
    if (counts[READER])
        tw_report_count(report, counts[READER], "exec");
    tw_buffer_add_string(&report->out, counts[WRITER] ? ", and the run wrote it\n"
                                       : counts[REFUSED] == count
                                           ? "\n"
                                           : ", and is from before the run\n");
    for (uint32_t i = 0, shown = 0; i < count; i++) {
        shown = i > 0 && uses[i].role == uses[i - 1].role ? shown + 1 : 0;
        if (shown < limit)
            print_use(finder, &uses[i]);
        else if (shown == limit)
            tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " more\n",
                          counts[uses[i].role] - limit);
    }
}

static void print_missed(struct finder *finder, const struct use *uses, uint32_t count)
{
    tw_buffer_add_string(&finder->report->out, "  ");
    print_path(finder, uses->path);
    tw_report_say(finder->report, TW_STYLE_FAINT, " by ");
    print_exec(finder->report, finder->accesses->list.items[uses->access].node);
    if (finder->accesses->list.items[uses->access].is_writing)
        tw_report_say(finder->report, TW_STYLE_PLAIN, " (to change it)");
    if (count > 1)
        tw_report_say(finder->report, TW_STYLE_PLAIN, " and %" PRIu32 " more", count - 1);
    tw_buffer_add_char(&finder->report->out, '\n');
}

static void print_uses(struct finder *finder)
{
    struct tw_report *report = finder->report;
    const struct use *uses = finder->uses.items;
    uint32_t files = 0, places = 0, found = 0;

    while (found < finder->uses.count && uses[found].role != MISSED)
        found++;
    if (found == 0) {
        tw_report_say(report, TW_STYLE_PLAIN,
                      finder->uses.count ? "No program found " : "No program used or looked for ");
        tw_report_quoted(report, finder->query.text, strlen(finder->query.text));
        tw_buffer_add_string(&report->out, ".\n");
    }
    for (uint32_t i = 0, end = 0; i < finder->uses.count; i = end) {
        bool is_one_of_many = i < found && uses[0].path != uses[found - 1].path;

        while (end < (i < found ? found : finder->uses.count) && uses[end].path == uses[i].path)
            end++;
        if (i < found && files++ < report->top)
            print_file(finder, &uses[i], end - i,
                       is_one_of_many && !tw_host_option(report->host, "top") ? BRIEF_ROWS
                                                                              : report->top);
        if (end == found)
            tw_report_more(report, 0, files);
        if (i == found)
            tw_report_heading(report, "Looked for and not found, in this order:");
        if (i >= found && places++ < report->top)
            print_missed(finder, &uses[i], end - i);
    }
    tw_report_more(report, 2, places);
}

int explain_file(struct why *why)
{
    struct finder finder = {why, &why->files.report, &why->files.accesses, .previous = NULL};
    int error = path_query_init(&finder.query, &why->files, why->file);

    finder.previous = calloc(finder.accesses->list.count, sizeof(*finder.previous));
    if (error == 0 && (error = find_uses(&finder)) == 0)
        (finder.report->json ? write_uses : print_uses)(&finder);
    free(finder.previous);
    TW_ARRAY_FINISH(&finder.uses);
    tw_idmap_finish(&finder.seen);
    tw_idmap_finish(&finder.firsts);
    path_query_finish(&finder.query);
    return error;
}
