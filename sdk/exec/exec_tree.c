#include <tracewire/sdk/exec/exec_tree.h>

#include <tracewire/names.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#include <errno.h>
#include <sys/param.h>

/* One message on its way into the tree. */
struct arrival {
    const struct tw_message *message;
    uint32_t source;
    int32_t pid;
    uint64_t time_ns;
};

int tw_exec_tree_init(struct tw_exec_tree *tree, unsigned keep)
{
    *tree = (struct tw_exec_tree){.keep = keep};
    if (TW_ARRAY_ADD(&tree->nodes, (struct tw_exec_node){0}) < 0 ||
        TW_ARRAY_ADD(&tree->message_ids, 0) < 0)
        return -ENOMEM;
    return TW_ARRAY_ADD(&tree->processes, (struct tw_exec_process){0});
}

void tw_exec_tree_finish(struct tw_exec_tree *tree)
{
    free(tree->nodes.items);
    free(tree->processes.items);
    free(tree->sources.items);
    tw_exec_store_finish(&tree->store);
    free(tree->message_ids.items);
    tw_idmap_finish(&tree->process_by_pid);
    tw_idmap_finish(&tree->source_by_number);
    tw_idmap_finish(&tree->other_ppids);
}

static int32_t field_int(const struct tw_message *message, const char *key, int32_t otherwise)
{
    int64_t value;

    if (tw_value_int(tw_message_get(message, key), &value) != TW_OK || value != (int32_t)value)
        return otherwise;
    return value;
}

/* A recording may hold any number, and one that is too large must not pass for 0. */
static int16_t field_small(const struct tw_message *message, const char *key, int32_t otherwise)
{
    int32_t value = field_int(message, key, otherwise);

    return MAX(INT16_MIN, MIN(value, INT16_MAX));
}

static uint64_t message_id_of(const struct tw_exec_tree *tree, uint32_t node)
{
    return tree->keep & TW_EXEC_KEEP_RECORDED_IDS ? tree->message_ids.items[node]
                                                  : tree->nodes.items[node].id;
}

/* Ids rise, and most that are asked for are recent, so the search starts from the end. */
uint32_t tw_exec_tree_find(const struct tw_exec_tree *tree, uint64_t id)
{
    uint32_t node = tree->nodes.count - 1, step = 1;

    for (; step <= node && message_id_of(tree, node - step) >= id; step *= 2)
        node -= step;
    for (; step > 0; step /= 2) {
        if (step <= node && message_id_of(tree, node - step) >= id)
            node -= step;
    }
    return message_id_of(tree, node) == id ? node : 0;
}

static int find_source(struct tw_exec_tree *tree, struct arrival *arrival)
{
    uint32_t number = tw_message_source(arrival->message);
    uint32_t known = tw_idmap_get(&tree->source_by_number, number);

    arrival->source = known ? known - 1 : tree->sources.count;
    if (known)
        return 0;

    struct tw_exec_source source = {.input = tw_message_input(arrival->message),
                                    .first_ns = UINT64_MAX};
    if (TW_ARRAY_ADD(&tree->sources, source) < 0)
        return -ENOMEM;
    return tw_idmap_put(&tree->source_by_number, number, tree->sources.count);
}

/* A message without a time is taken to be as late as the latest before it. */
static void find_time(struct tw_exec_tree *tree, struct arrival *arrival)
{
    struct tw_exec_source *source = &tree->sources.items[arrival->source];
    int64_t time_ns;

    if (tw_message_time(arrival->message, &time_ns) == TW_OK && time_ns >= 0)
        arrival->time_ns = time_ns;
    else
        arrival->time_ns = source->last_ns;
    if (arrival->time_ns < source->first_ns)
        source->first_ns = arrival->time_ns;
    if (arrival->time_ns > source->last_ns)
        source->last_ns = arrival->time_ns;
}

static uint32_t find_process(const struct tw_exec_tree *tree, uint32_t source, int32_t pid)
{
    return tw_idmap_get(&tree->process_by_pid, tw_idmap_key(source, pid));
}

/* Returns the new process, which replaces any that had its pid; 0 without memory. */
static uint32_t add_process(struct tw_exec_tree *tree, const struct arrival *arrival,
                            uint32_t parent, uint32_t inherited)
{
    uint32_t index = tree->processes.count;
    int32_t ppid = field_int(arrival->message, TW_FIELD_PPID, 0);
    struct tw_exec_process process = {
        .start_ns = arrival->time_ns,
        .pid = arrival->pid,
        .exit_code = -1,
        .source = arrival->source,
        .parent = parent,
        .inherited = inherited,
        .running = inherited,
    };

    if (TW_ARRAY_ADD(&tree->processes, process) < 0 ||
        (ppid != tree->processes.items[parent].pid &&
         tw_idmap_put(&tree->other_ppids, index, (uint32_t)ppid) < 0) ||
        tw_idmap_put(&tree->process_by_pid, tw_idmap_key(arrival->source, arrival->pid), index) < 0)
        return 0;
    return index;
}

static int add_fork(struct tw_exec_tree *tree, const struct arrival *arrival)
{
    int32_t ppid = field_int(arrival->message, TW_FIELD_PPID, -1);
    uint32_t parent = find_process(tree, arrival->source, ppid);

    return add_process(tree, arrival, parent, tree->processes.items[parent].running) ? 0 : -ENOMEM;
}

static int add_command(struct tw_exec_tree *tree, const struct arrival *arrival)
{
    uint32_t root = find_process(tree, arrival->source, arrival->pid);

    if (!root && !(root = add_process(tree, arrival, 0, 0)))
        return -ENOMEM;
    tree->sources.items[arrival->source].root = root;
    return 0;
}

static void note_state(struct tw_exec_tree *tree, struct tw_exec_node *node, int state,
                       bool *absent)
{
    node->is_partial |= state == TW_PARTIAL || state == TW_ERROR;
    tree->gaps.redacted += state == TW_REDACTED;
    *absent |= state == TW_ABSENT;
}

/* An argument that looks like an @file, unlike "@", "@VAR@" or an awk program. */
static bool has_response_file(const struct tw_exec_store *store, uint32_t args)
{
    struct tw_exec_list list = tw_exec_store_list(store, args);

    for (uint32_t i = 1; i < list.count; i++) {
        const char *arg = tw_exec_store_text(store, list.items[i]);

        if (arg[0] == '@' && arg[1] && !strpbrk(arg + 1, "@ \n"))
            return true;
    }
    return false;
}

/* Most names end in the base name of an argument, and then take no room of their own. */
static void read_name(struct tw_exec_store *store, struct tw_exec_node *node,
                      const struct tw_message *exec)
{
    struct tw_exec_list argv = tw_exec_store_list(store, node->argv);
    struct tw_exec_name name;

    tw_exec_name_init(&name, exec);
    node->program = tw_exec_store_add_text(store, name.text, name.program_length);

    const char *rest = name.text + name.program_length;
    for (uint32_t i = argv.count; *rest == ' ' && !node->subject_is_path && i-- > 0;) {
        node->subject = argv.items[i];
        node->subject_is_path =
            strcmp(tw_word_basename(tw_exec_store_text(store, node->subject)), rest + 1) == 0;
    }
    if (!node->subject_is_path)
        node->subject = tw_exec_store_add_text(store, rest, strlen(rest));
}

struct tw_exec_name tw_exec_tree_name(const struct tw_exec_tree *tree, uint32_t node)
{
    const struct tw_exec_node *exec = tw_exec_tree_node(tree, node);
    const char *subject = tw_exec_tree_text(tree, exec->subject);
    struct tw_exec_name name;
    char *end = stpcpy(name.text, tw_exec_tree_text(tree, exec->program));

    name.program_length = end - name.text;
    end = exec->subject_is_path ? stpcpy(stpcpy(end, " "), tw_word_basename(subject))
                                : stpcpy(end, subject);
    name.length = end - name.text;
    return name;
}

uint64_t tw_exec_tree_name_hash(const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(tree, node);

    return tw_hash_bytes(name.text, name.length);
}

uint32_t tw_exec_tree_add_name(struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(tree, node);

    return node ? tw_exec_store_add_text(&tree->store, name.text, name.length) : 0;
}

static void read_fields(struct tw_exec_tree *tree, struct tw_exec_node *node,
                        const struct tw_message *exec)
{
    struct tw_exec_store *store = &tree->store;
    bool absent = false;

    node->result = field_small(exec, TW_FIELD_RESULT, 0);
    node->is_script = tw_value_count(tw_message_get(exec, TW_FIELD_INTERPRETERS)) > 0;
    node->filename = tw_exec_store_add_value(store, tw_message_get(exec, TW_FIELD_FILENAME));
    node->exe = tw_exec_store_add_value(store, tw_message_get(exec, TW_FIELD_EXE));
    node->argv = tw_exec_store_add_list(store, tw_message_get(exec, TW_FIELD_ARGV));
    node->args = tw_exec_store_add_expanded(store, node->argv,
                                            tw_message_get(exec, TW_FIELD_RESPONSE_FILES));
    read_name(store, node, exec);
    note_state(tree, node, tw_exec_store_state(store, node->filename), &absent);
    note_state(tree, node, tw_exec_store_list(store, node->args).state, &absent);
    if (tree->keep & TW_EXEC_KEEP_CWD) {
        node->cwd = tw_exec_store_add_value(store, tw_message_get(exec, TW_FIELD_CWD));
        note_state(tree, node, tw_exec_store_state(store, node->cwd), &absent);
    }
    if (tree->keep & TW_EXEC_KEEP_ENV) {
        node->env = tw_exec_store_add_list(store, tw_message_get(exec, TW_FIELD_ENV));
        note_state(tree, node, tw_exec_store_list(store, node->env).state, &absent);
    }
    if (tree->keep & TW_EXEC_KEEP_FDS) {
        node->fds = tw_exec_store_add_fds(store, tw_message_get(exec, TW_FIELD_FDS));
        note_state(tree, node, tw_exec_store_fds(store, node->fds).state, &absent);
    }
    node->has_unread_file = node->result == 0 && has_response_file(store, node->args);
    tree->gaps.unexpanded += node->has_unread_file;
    tree->gaps.partial += node->is_partial;
    tree->gaps.absent += absent && node->result == 0;
}

static void read_link(struct tw_exec_tree *tree, struct tw_exec_node *node,
                      const struct arrival *arrival)
{
    uint64_t parent_id;
    int link = tw_message_parent(arrival->message, &parent_id);

    if (link == TW_LINK_NONE)
        return;
    node->parent = tw_exec_tree_find(tree, parent_id);
    if (node->parent && (tw_exec_tree_node(tree, node->parent)->result != 0 ||
                         tw_exec_tree_process(tree, node->parent)->source != arrival->source))
        node->parent = 0;
    node->link = node->parent ? link : TW_LINK_NONE;
    tree->gaps.orphans += !node->parent;
}

static int add_exec(struct tw_exec_tree *tree, const struct arrival *arrival)
{
    struct tw_exec_node node = {.id = tw_message_id(arrival->message),
                                .start_ns = arrival->time_ns};
    uint32_t index = tree->nodes.count;

    if (tree->keep & TW_EXEC_KEEP_RECORDED_IDS) {
        if (TW_ARRAY_ADD(&tree->message_ids, node.id) < 0)
            return -ENOMEM;
        node.id = tw_message_recorded_id(arrival->message);
    }
    read_link(tree, &node, arrival);
    read_fields(tree, &node, arrival->message);
    node.process = find_process(tree, arrival->source, arrival->pid);
    /* A recording may have been made without its forks. */
    if (!node.process)
        node.process =
            add_process(tree, arrival, tw_exec_tree_node(tree, node.parent)->process, node.parent);
    if (!node.process || TW_ARRAY_ADD(&tree->nodes, node) < 0)
        return -ENOMEM;

    struct tw_exec_process *process = &tree->processes.items[node.process];
    process->attempt = index;
    if (node.result == 0) {
        if (process->running != process->inherited)
            tree->nodes.items[process->running].end_ns = node.start_ns;
        process->running = index;
    }
    tree->sources.items[arrival->source].exec_count++;
    return 0;
}

static int add_exit(struct tw_exec_tree *tree, const struct arrival *arrival)
{
    uint32_t index =
        tw_idmap_remove(&tree->process_by_pid, tw_idmap_key(arrival->source, arrival->pid));
    struct tw_exec_process *process = &tree->processes.items[index];
    const struct tw_value *usage = tw_message_get(arrival->message, TW_FIELD_USAGE);
    uint64_t user_ns, system_ns, max_rss_kb = 0, stops = 0;

    tree->last_ended = index;
    if (!index)
        return 0;
    process->ended = true;
    process->end_ns = arrival->time_ns;
    process->signal = field_small(arrival->message, TW_FIELD_SIGNAL, 0);
    process->exit_code = field_small(arrival->message, TW_FIELD_EXIT_CODE, -1);
    process->has_usage =
        tw_value_uint(tw_value_get(usage, TW_FIELD_USER_NS), &user_ns) == TW_OK &&
        tw_value_uint(tw_value_get(usage, TW_FIELD_SYSTEM_NS), &system_ns) == TW_OK;
    if (process->has_usage)
        process->cpu_ns = user_ns + system_ns;
    tw_value_uint(tw_value_get(usage, TW_FIELD_MAX_RSS_KB), &max_rss_kb);
    process->max_rss_kb = MIN(max_rss_kb, UINT32_MAX);
    tw_value_uint(tw_value_get(usage, TW_FIELD_STOPS), &stops);
    process->stops = process->has_usage ? MIN(stops, UINT32_MAX) : 0;
    return 0;
}

static int add_source(struct tw_exec_tree *tree, const struct arrival *arrival)
{
    const struct tw_message *message = arrival->message;
    struct tw_exec_source *source = &tree->sources.items[arrival->source];
    const struct tw_value *real = tw_message_get(message, "real_folders");
    int64_t offset_ns = 0;

    source->real_home = tw_exec_store_add_value(&tree->store, tw_value_get(real, "HOME"));
    source->real_pwd = tw_exec_store_add_value(&tree->store, tw_value_get(real, "PWD"));
    source->real_temp = tw_exec_store_add_value(&tree->store, tw_value_get(real, "TMPDIR"));
    source->cwd = tw_exec_store_add_value(&tree->store, tw_message_get(message, TW_FIELD_CWD));
    source->env = tw_exec_store_add_list(&tree->store, tw_message_get(message, TW_FIELD_ENV));
    source->fds = tw_exec_store_add_fds(&tree->store, tw_message_get(message, TW_FIELD_FDS));
    tw_value_int(tw_message_get(message, TW_FIELD_WALL_OFFSET_NS), &offset_ns);
    source->wall_offset_ns = offset_ns;
    source->collected = tw_collected_bits(message);
    return 0;
}

static bool lost_touches(const struct tw_message *loss)
{
    const char *kind = "";

    tw_value_bytes(tw_message_get(loss, TW_FIELD_LOST_KIND), &kind, NULL);
    return tw_collect_flag(kind) != NULL;
}

static void add_gap(struct tw_exec_gaps *gaps, const struct tw_message *message)
{
    uint64_t count = 0;
    int64_t time_ns;

    if (tw_message_class(message) == TW_CLASS_FATAL) {
        gaps->fatal++;
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS) && lost_touches(message)) {
        tw_value_uint(tw_message_get(message, TW_FIELD_COUNT), &count);
        gaps->lost_touches += count ? count : 1;
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS)) {
        if (tw_value_uint(tw_message_get(message, TW_FIELD_COUNT), &count) != TW_OK)
            gaps->uncounted_losses++;
        gaps->lost += count;
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END)) {
        int interrupted = 0, excerpt = 0;

        tw_value_bool(tw_message_get(message, TW_FIELD_INTERRUPTED), &interrupted);
        tw_value_bool(tw_message_get(message, TW_FIELD_EXCERPT), &excerpt);
        gaps->interrupted = interrupted;
        gaps->excerpt = excerpt;
        /* The total outlives a filter that took the loss records out of a recording. */
        tw_value_uint(tw_message_get(message, TW_FIELD_LOST), &count);
        count -= count < gaps->lost_touches ? count : gaps->lost_touches;
        gaps->lost = count > gaps->lost ? count : gaps->lost;
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) ||
               tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_ERROR)) {
        /* A backend's have a time, and are about a process rather than the trace. */
        gaps->complaints +=
            tw_message_time(message, &time_ns) != TW_OK && !tw_message_get(message, "advisory");
        gaps->hidden_touches += tw_message_get(message, TW_FIELD_HIDDEN_BY) != NULL;
    }
}

int tw_exec_tree_add(struct tw_exec_tree *tree, const struct tw_message *message)
{
    struct arrival arrival = {.message = message};
    int (*add)(struct tw_exec_tree *, const struct arrival *);

    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC)) {
        add = add_exec;
    } else if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT)) {
        add = add_exit;
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_NEW_CHILD)) {
        add = add_fork;
    } else if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_TRACEE_SPAWN)) {
        add = add_command;
    } else if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        add = add_source;
    } else {
        add_gap(&tree->gaps, message);
        return 0;
    }
    if (find_source(tree, &arrival) < 0)
        return -ENOMEM;
    tw_message_pid(message, &arrival.pid);
    /* The exit of a process that a filter has hidden is no part of the time that is reported. */
    if (add != add_source && (add != add_exit || find_process(tree, arrival.source, arrival.pid)))
        find_time(tree, &arrival);
    return add(tree, &arrival) < 0 || tree->store.out_of_memory ? -ENOMEM : 0;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void close_processes(struct tw_exec_tree *tree)
{
    for (uint32_t i = 1; i < tree->processes.count; i++) {
        struct tw_exec_process *process = &tree->processes.items[i];
        struct tw_exec_node *running = &tree->nodes.items[process->running];

        if (!process->ended) {
            process->end_ns = tree->sources.items[process->source].last_ns;
            tree->gaps.unfinished++;
        }
        process->end_ns = later(process->end_ns, process->start_ns);
        if (process->running)
            running->end_ns = later(running->end_ns, process->end_ns);
    }
}

/* Moves each source's times back, so that it starts where the one before it ended. */
static void close_times(struct tw_exec_tree *tree)
{
    struct tw_exec_source *sources = tree->sources.items;

    for (uint32_t i = 0; i < tree->sources.count; i++) {
        uint64_t span = sources[i].exec_count ? sources[i].last_ns - sources[i].first_ns : 0;

        /* Until the end of this function, last_ns holds how far to move. */
        sources[i].last_ns = sources[i].first_ns - tree->span_ns;
        sources[i].wall_offset_ns += sources[i].wall_offset_ns ? sources[i].last_ns : 0;
        sources[i].first_ns = tree->span_ns;
        tree->span_ns += span;
    }
    for (uint32_t i = 1; i < tree->processes.count; i++) {
        struct tw_exec_process *process = &tree->processes.items[i];

        process->start_ns -= sources[process->source].last_ns;
        process->end_ns -= sources[process->source].last_ns;
    }
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        struct tw_exec_node *node = &tree->nodes.items[i];
        uint64_t shift = tw_exec_tree_source(tree, i)->last_ns;

        node->end_ns = later(node->end_ns, node->start_ns) - shift;
        node->start_ns -= shift;
    }
    for (uint32_t i = 0; i < tree->sources.count; i++)
        sources[i].last_ns = i + 1 < tree->sources.count ? sources[i + 1].first_ns : tree->span_ns;
}

void tw_exec_tree_close(struct tw_exec_tree *tree)
{
    tw_intern_seal(&tree->store.lists);
    close_processes(tree);
    close_times(tree);
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        struct tw_exec_node *parent = &tree->nodes.items[tree->nodes.items[i].parent];

        tree->nodes.items[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

uint32_t *tw_exec_tree_chain(const struct tw_exec_tree *tree, uint32_t node, uint32_t *count)
{
    uint32_t depth = 0;

    for (uint32_t at = node; at; at = tw_exec_tree_node(tree, at)->parent)
        depth++;

    uint32_t *chain = calloc(depth + 1, sizeof(*chain));
    *count = chain ? depth : 0;
    for (uint32_t at = node; chain && at; at = tw_exec_tree_node(tree, at)->parent)
        chain[--depth] = at;
    return chain;
}
