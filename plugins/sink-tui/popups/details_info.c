/* All that is known of an event, as labelled lines. */
#include "popups/popups.h"
#include "state/row_text.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>

#define LABEL_WIDTH 13

static void begin_line(struct tw_buffer *out, const char *indent, const char *label)
{
    size_t start, length;

    if (out->length)
        tw_buffer_add_char(out, '\n');
    markup_style(out, STYLE_TITLE);
    start = out->length;
    tw_buffer_add_string(out, indent);
    tw_text_escape(out, label, strlen(label));
    length = out->failed ? 0 : tw_text_width(out->data + start, out->length - start);
    tw_buffer_add_repeated(out, ' ', length < LABEL_WIDTH ? LABEL_WIDTH - length : 1);
    markup_add(out, STYLE_TEXT, "\t");
}

static void write_label(struct tw_buffer *out, const char *label)
{
    begin_line(out, "", label);
}

static void write_field(struct tw_buffer *out, const char *label, const struct tw_message *message,
                        const char *key)
{
    write_label(out, label);
    markup_word(out, STYLE_TEXT, "", tw_message_get(message, key));
}

static void add_if_present(struct tw_buffer *out, const char *prefix, const struct tw_value *value)
{
    if (value)
        markup_word(out, STYLE_TEXT, prefix, value);
}

static void write_usage(const struct row *row, struct tw_buffer *out)
{
    if (row->user_ns >= 0 && row->system_ns >= 0) {
        write_label(out, "CPU");
        tw_buffer_printf(out, "%s user, %s system", tw_describe_duration(row->user_ns).text,
                         tw_describe_duration(row->system_ns).text);
    }
    if (row->peak_kb >= 0) {
        write_label(out, "Peak memory");
        tw_buffer_add_string(out, tw_describe_size((uint64_t)row->peak_kb * 1024).text);
    }
}

static void write_holder(const struct tui *tui, uint32_t source, pid_t holder,
                         struct tw_buffer *out)
{
    row_number number = tw_idmap_get(&tui->store.latest, tw_idmap_key(source, holder));
    const struct row *row = store_row(&tui->store, number);

    write_label(out, tui->watched.wait.on == WAIT_CHILD ? "Child" : "Held by");
    tw_buffer_printf(out, "process %d", holder);
    if (!row)
        return;
    tw_buffer_printf(out, ", #%" PRIu64 " ", row->id);
    store_markup(&tui->store, number, PART_COMMAND, out);
}

static void write_waiting(struct tui *tui, const struct row *row, struct tw_buffer *out)
{
    const struct source *source = tui_source(tui, row->source);
    struct watched *watched = &tui->watched;

    if (!source || !source->is_live || source->ended || row->state != PROCESS_RUNNING ||
        row->replaced || row->result != 0)
        return;
    if (watched->pid != row->pid || tw_clock_now() >= watched->stale_ns) {
        watched->pid = row->pid;
        watched->is_alive = waiting_read(row->pid, &watched->wait);
        watched->stale_ns = tw_clock_now() + TW_SECOND;
    }
    watched->is_shown = true;
    if (!watched->is_alive)
        return;
    write_label(out, "Waiting on");
    tw_buffer_printf(out, "%s ", waiting_kind_name(watched->wait.on));
    tw_text_escape(out, watched->wait.path, strlen(watched->wait.path));
    if (watched->wait.holder)
        write_holder(tui, row->source, watched->wait.holder, out);
}

static void write_life(struct tui *tui, const struct row *row, struct tw_buffer *out)
{
    struct row process = *row;
    int64_t duration_ns;

    process.result = 0; /* the status of its process, even if this exec failed */
    write_label(out, "Status");
    row_text_status(tui, &process, out);
    if (row->replaced)
        markup_add(out, STYLE_DIM, " (the process went on to run another program)");
    write_waiting(tui, row, out);
    if (row->time_ns != NO_TIME) {
        write_label(out, "Started");
        row_text_time(tui, row, row->time_ns, true, out);
    }
    if (row->result < 0)
        return;
    if (row->time_ns != NO_TIME && row->end_ns != NO_TIME &&
        !__builtin_sub_overflow(row->end_ns, row->time_ns, &duration_ns)) {
        write_label(out, "Ended");
        row_text_time(tui, row, row->end_ns, true, out);
        write_label(out, "Duration");
        tw_buffer_add_string(out, tw_describe_duration(duration_ns).text);
    }
    write_usage(row, out);
}

/* Adds a number, with its name on this machine. */
static void add_id(struct tw_buffer *out, const char *prefix, const struct tw_value *value,
                   bool is_group)
{
    char storage[16384];
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    const char *name;
    uint64_t id;

    markup_word(out, STYLE_TEXT, prefix, value);
    if (tw_value_uint(value, &id) != TW_OK || id > UINT32_MAX)
        return;
    if (is_group)
        getgrgid_r(id, &group, storage, sizeof(storage), &found_group);
    else
        getpwuid_r(id, &user, storage, sizeof(storage), &found_user);
    name = found_group ? group.gr_name : found_user ? user.pw_name : NULL;
    if (!name)
        return;
    tw_buffer_add_string(out, " (");
    tw_text_escape(out, name, strlen(name));
    tw_buffer_add_char(out, ')');
}

/* The real id, and those of the others that differ from it. */
static void write_ids(struct tw_buffer *out, const struct tw_value *cred, bool is_group)
{
    static const char *const keys[2][4] = {{"uid", "euid", "suid", "fsuid"},
                                           {"gid", "egid", "sgid", "fsgid"}};
    static const char *const prefixes[] = {"", ", effective ", ", saved ", ", filesystem "};
    int64_t real = -1;

    write_label(out, is_group ? "Group" : "User");
    for (size_t i = 0; i < 4; i++) {
        const struct tw_value *value = tw_value_get(cred, keys[is_group][i]);
        int64_t id = -1;

        tw_value_int(value, &id);
        if (i == 0 || (value && id != real))
            add_id(out, prefixes[i], value, is_group);
        real = i == 0 ? id : real;
    }
}

static void write_credentials(const struct tw_value *cred, struct tw_buffer *out)
{
    const struct tw_value *groups = tw_value_get(cred, "groups"), *first = tw_value_first(groups);

    if (tw_value_type(cred) != TW_TYPE_MAP) {
        write_label(out, "Credentials");
        markup_word(out, STYLE_TEXT, "", cred);
        return;
    }
    write_ids(out, cred, false);
    write_ids(out, cred, true);
    if (!first && tw_value_state(groups) == TW_OK)
        return;
    write_label(out, "Other groups");
    for (const struct tw_value *group = first; group; group = tw_value_next(group))
        add_id(out, group == first ? "" : ", ", group, true);
    markup_state(out, first ? " " : "", groups);
}

static void write_interpreters(const struct tw_value *chain, struct tw_buffer *out)
{
    for (const struct tw_value *item = tw_value_first(chain); item; item = tw_value_next(item)) {
        write_label(out, "Interpreter");
        markup_word(out, STYLE_TEXT, "",
                    tw_value_type(item) == TW_TYPE_MAP ? tw_value_get(item, TW_FIELD_PATH) : item);
        add_if_present(out, " ", tw_value_get(item, TW_FIELD_ARG));
    }
    if (chain && tw_value_state(chain) != TW_OK) {
        write_label(out, "Interpreter");
        markup_state(out, "", chain);
    }
}

static void write_parent(const struct tui *tui, const struct row *row, struct tw_buffer *out)
{
    write_label(out, row->link == TW_LINK_BECOME ? "Was before" : "Spawned by");
    if (store_row(&tui->store, row->parent))
        store_markup(&tui->store, row->parent, PART_COMMAND, out);
    else if (row->link == TW_LINK_NONE)
        markup_add(out, STYLE_DIM, "nothing that was traced");
    else
        markup_add(out, STYLE_WARNING, "an exec that was evicted or never seen");
}

static void write_arguments(const struct tw_value *argv, struct tw_buffer *out)
{
    size_t index = 0;

    for (const struct tw_value *item = tw_value_first(argv); item; item = tw_value_next(item)) {
        char label[32];

        snprintf(label, sizeof(label), "argv[%zu]", index++);
        write_label(out, label);
        markup_word(out, STYLE_TEXT, "", item);
    }
    if (tw_value_state(argv) != TW_OK) {
        write_label(out, "argv");
        markup_state(out, "", argv);
    }
}

static void write_exec(struct tui *tui, row_number number, const struct tw_message *exec,
                       struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);

    write_label(out, "Command");
    tw_reproduce_exec(out, exec, tui_source_begin(tui, row->source), 0);
    write_field(out, "Filename", exec, TW_FIELD_FILENAME);
    if (row->result >= 0)
        write_field(out, "Program", exec, TW_FIELD_EXE);
    write_interpreters(tw_message_get(exec, TW_FIELD_INTERPRETERS), out);
    write_label(out, "Result");
    row_text_result(row, out);
    add_if_present(out, " from ", tw_message_get(exec, TW_FIELD_SYSCALL));
    add_if_present(out, ", dirfd ", tw_message_get(exec, TW_FIELD_DIRFD));
    add_if_present(out, ", flags ", tw_message_get(exec, TW_FIELD_FLAGS));
    write_label(out, "Id");
    tw_buffer_printf(out, "#%" PRIu64, row->id);
    write_label(out, "Process");
    tw_buffer_printf(out, row->pid == NO_PID ? "unknown" : "%d", row->pid);
    add_if_present(out, ", thread ", tw_message_get(exec, TW_FIELD_TID));
    add_if_present(out, ", parent ", tw_message_get(exec, TW_FIELD_PPID));
    add_if_present(out, ", comm before ", tw_message_get(exec, TW_FIELD_COMM));
    write_life(tui, row, out);
    write_field(out, "Directory", exec, TW_FIELD_CWD);
    write_credentials(tw_message_get(exec, TW_FIELD_CRED), out);
    write_field(out, "Cgroup", exec, TW_FIELD_CGROUP);
    write_parent(tui, row, out);
    write_arguments(tw_message_get(exec, TW_FIELD_ARGV), out);
}

static void write_items(const struct tw_value *map, const char *indent, struct tw_buffer *out)
{
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        begin_line(out, indent, tw_value_key(item, NULL));
        if (tw_value_type(item) == TW_TYPE_MAP && !*indent) {
            markup_state(out, "", item);
            write_items(item, "  ", out);
        } else {
            markup_prose(out, STYLE_TEXT, "", item);
        }
    }
}

void details_write_info(struct tui *tui, row_number number, const struct tw_message *message,
                        struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);
    const char *kind = tw_message_kind(message);

    if (row->kind == ROW_EXEC) {
        write_exec(tui, number, message, out);
        return;
    }
    write_label(out, "kind");
    tw_text_escape(out, kind, strlen(kind));
    if (row->has_id) {
        write_label(out, "id");
        tw_buffer_add_uint(out, row->id);
    }
    if (row->time_ns != NO_TIME) {
        write_label(out, "time");
        row_text_time(tui, row, row->time_ns, true, out);
    }
    if (row->pid != NO_PID) {
        write_label(out, "pid");
        tw_buffer_add_int(out, row->pid);
    }
    write_items(tw_message_fields(message), "", out);
}
