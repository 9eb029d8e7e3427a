#include "attributes.h"

#include "cgroup_owner.h"
#include "schema.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/protobuf.h>
#include <tracewire/sdk/text/text.h>

#include <stdio.h>

/* Receivers refuse a whole request that is too large, so no one record may come near that. */
#define MAX_TEXT   (32 << 10)
#define MAX_RECORD (256 << 10)

/* The fields that the conventions have a name for. `inner` is a key within the field. */
static const struct {
    const char *field, *inner, *attribute;
} names[] = {
    {TW_FIELD_ARGV, NULL, "process.command_args"},
    {TW_FIELD_CWD, NULL, "process.working_directory"},
    {TW_FIELD_PPID, NULL, "process.parent_pid"},
    {TW_FIELD_CGROUP, NULL, "process.linux.cgroup"},
    {TW_FIELD_CRED, "euid", "process.user.id"},
    {TW_FIELD_CRED, "uid", "process.real_user.id"},
    {"host", "name", "host.name"},
    {"host", "boot_id", "tracewire.boot_id"},
    {"container", "id", "container.id"},
    {"container", "runtime", "container.runtime.name"},
    {"container", "pod_uid", "k8s.pod.uid"},
    {"unit", NULL, "systemd.unit"},
};

/* These get the prefix "tracewire.". Any other field, as from the set transform, keeps its name. */
#define OWN_FIELDS                                                                                 \
    "result filename loginuid tty op path real to by text size usage cpu name system fields "      \
    "labels comm message protocol interpreters mtime_ns to_real to_mtime_ns file_type fd "         \
    "in_place loaded exchange symbolic tgid flags context instance unknown missing ticks "         \
    "hidden_by lost_kind dirfd writing sha256 previous_sha256 on holder"

/* These are left out, or are written by other means. */
#define OTHER_FIELDS "env fds response_files syscall tid exe exit_code signal address port"

static void add_safe_text(struct tw_buffer *out, const char *text, size_t length)
{
    size_t kept = tw_text_cut(text, length, MAX_TEXT);

    if (tw_text_is_utf8(text, kept))
        tw_buffer_add(out, text, kept);
    else
        tw_text_escape(out, text, kept);
    if (kept < length)
        tw_buffer_add_string(out, "<cut>");
}

void otlp_add_text(struct tw_buffer *out, uint32_t field, const char *text, size_t length)
{
    size_t mark = tw_proto_open(out, field);

    add_safe_text(out, text, length);
    tw_proto_close(out, mark);
}

/* The value's text from byte `skip` on, and its state. */
static void add_value_text(struct tw_buffer *out, uint32_t field, const struct tw_value *value,
                           size_t skip)
{
    size_t mark = tw_proto_open(out, field), length;
    const char *text;

    if (tw_value_text(value, &text, &length) < TW_ERROR && skip < length)
        add_safe_text(out, text + skip, length - skip);
    tw_describe_flaw(out, value);
    tw_proto_close(out, mark);
}

void otlp_add_value_text(struct tw_buffer *out, uint32_t field, const struct tw_value *value)
{
    add_value_text(out, field, value, 0);
}

void otlp_add_program(struct tw_buffer *out, uint32_t field, const struct tw_message *exec)
{
    const struct tw_value *path = tw_message_get(exec, TW_FIELD_FILENAME);
    const char *text = "";

    /* An exec of a descriptor has an empty filename. */
    if ((tw_value_text(path, &text, NULL) >= TW_ERROR || !*text) &&
        tw_message_get(exec, TW_FIELD_EXE)) {
        path = tw_message_get(exec, TW_FIELD_EXE);
        tw_value_text(path, &text, NULL);
    }
    add_value_text(out, field, path, tw_word_basename(text) - text);
}

struct pair_marks {
    size_t pair, value;
};

static struct pair_marks open_pair(struct attributes to, const char *prefix, const char *key,
                                   size_t length)
{
    struct pair_marks marks = {.pair = tw_proto_open(to.out, to.field)};
    size_t mark = tw_proto_open(to.out, PAIR_KEY);

    tw_buffer_add_string(to.out, prefix);
    add_safe_text(to.out, key, length);
    tw_proto_close(to.out, mark);
    marks.value = tw_proto_open(to.out, PAIR_VALUE);
    return marks;
}

static void close_pair(struct attributes to, struct pair_marks marks)
{
    tw_proto_close(to.out, marks.value);
    tw_proto_close(to.out, marks.pair);
}

void attributes_add_string(struct attributes to, const char *key, const char *string)
{
    if (!*string)
        return;

    struct pair_marks marks = open_pair(to, "", key, strlen(key));
    otlp_add_text(to.out, ANY_STRING, string, strlen(string));
    close_pair(to, marks);
}

static void add_number(struct attributes to, const char *key, uint32_t type, int64_t number)
{
    struct pair_marks marks = open_pair(to, key, "", 0);

    tw_proto_add_number(to.out, type, number);
    close_pair(to, marks);
}

void attributes_add_int(struct attributes to, const char *key, int64_t number)
{
    add_number(to, key, ANY_INT, number);
}

void attributes_add_true(struct attributes to, const char *key)
{
    add_number(to, key, ANY_BOOL, 1);
}

static bool is_full(struct attributes to)
{
    return to.out->length - to.start > MAX_RECORD;
}

static void add_member(struct attributes to, const char *prefix, const char *key,
                       const struct tw_value *value);
static void add_any(struct attributes to, const struct tw_value *value);

/* A list that is not whole gets a last item that says so. */
static void add_items(struct attributes to, const struct tw_value *parent)
{
    bool is_map = tw_value_type(parent) == TW_TYPE_MAP;
    size_t list = tw_proto_open(to.out, is_map ? ANY_MAP : ANY_LIST), mark;
    const struct tw_value *item = tw_value_first(parent);

    to.field = LIST_ITEM;
    for (; item && !is_full(to); item = tw_value_next(item)) {
        if (is_map) {
            add_member(to, "", tw_value_key(item, NULL), item);
        } else {
            mark = tw_proto_open(to.out, LIST_ITEM);
            add_any(to, item);
            tw_proto_close(to.out, mark);
        }
    }
    if (!is_map && (item || tw_value_state(parent) != TW_OK)) {
        mark = tw_proto_open(to.out, LIST_ITEM);
        if (item)
            otlp_add_text(to.out, ANY_STRING, "<cut>", strlen("<cut>"));
        else
            otlp_add_value_text(to.out, ANY_STRING, parent);
        tw_proto_close(to.out, mark);
    }
    tw_proto_close(to.out, list);
}

static void add_any(struct attributes to, const struct tw_value *value)
{
    int type = tw_value_type(value), flag;
    uint64_t large;
    int64_t number;
    double real;
    char text[24];

    if (tw_value_int(value, &number) == TW_OK)
        tw_proto_add_number(to.out, ANY_INT, number);
    else if (tw_value_uint(value, &large) == TW_OK)
        otlp_add_text(to.out, ANY_STRING, text,
                      snprintf(text, sizeof(text), "%#llx", (unsigned long long)large));
    else if (tw_value_bool(value, &flag) == TW_OK)
        tw_proto_add_number(to.out, ANY_BOOL, flag != 0);
    else if (tw_value_real(value, &real) == TW_OK)
        tw_proto_add_double(to.out, ANY_DOUBLE, real);
    else if (type == TW_TYPE_LIST || type == TW_TYPE_MAP)
        add_items(to, value);
    else if (type != TW_TYPE_NULL || tw_value_state(value) != TW_OK)
        otlp_add_value_text(to.out, ANY_STRING, value);
}

static void add_member(struct attributes to, const char *prefix, const char *key,
                       const struct tw_value *value)
{
    if (tw_value_state(value) == TW_ABSENT ||
        (tw_value_state(value) == TW_OK && tw_value_type(value) == TW_TYPE_NULL))
        return;

    struct pair_marks marks = open_pair(to, prefix, key, strlen(key));
    add_any(to, value);
    close_pair(to, marks);
}

static void add_field(struct attributes to, const struct tw_value *field)
{
    const char *key = tw_value_key(field, NULL);
    bool has_name = false;

    for (size_t i = 0; i < TW_COUNT_OF(names); i++) {
        if (*key != *names[i].field || strcmp(key, names[i].field) != 0 ||
            (names[i].inner && tw_value_type(field) == TW_TYPE_BYTES))
            continue;
        add_member(to, "", names[i].attribute,
                   names[i].inner ? tw_value_get(field, names[i].inner) : field);
        has_name = true;
    }
    if (!has_name && !tw_word_is_in(key, OTHER_FIELDS))
        add_member(to, tw_word_is_in(key, OWN_FIELDS) ? "tracewire." : "", key, field);
}

/* Attributes must have different keys, so of two variables of one name only the first goes. */
static bool is_repeat(const struct tw_value *env, const struct tw_value *entry, const char *text,
                      size_t length)
{
    const char *earlier;

    for (env = tw_value_first(env); env != entry; env = tw_value_next(env)) {
        if (tw_value_bytes(env, &earlier, NULL) < TW_ERROR && strncmp(earlier, text, length) == 0)
            return true;
    }
    return false;
}

static void add_environment(struct attributes to, const struct tw_value *env)
{
    enum { MAX_VARIABLES = 1024 };
    const struct tw_value *entry = tw_value_first(env);

    for (int i = 0; entry && i < MAX_VARIABLES && !is_full(to); entry = tw_value_next(entry), i++) {
        const char *text = "";
        size_t length;

        tw_value_bytes(entry, &text, NULL);
        length = strcspn(text, "=");
        if (!text[length] || is_repeat(env, entry, text, length + 1))
            continue;

        struct pair_marks marks = open_pair(to, "process.environment_variable.", text, length);
        add_value_text(to.out, ANY_STRING, entry, length + 1);
        close_pair(to, marks);
    }
    if (entry || tw_value_state(env) != TW_OK)
        attributes_add_true(to, "tracewire.environment_is_partial");
}

static void add_owner(struct attributes to, const struct tw_message *exec)
{
    struct cgroup_owner owner;
    const char *path;

    if (tw_value_bytes(tw_message_get(exec, TW_FIELD_CGROUP), &path, NULL) != TW_OK)
        return;
    cgroup_owner_init(&owner, path);
    if (!tw_message_get(exec, "container")) {
        attributes_add_string(to, "container.id", owner.container_id);
        attributes_add_string(to, "container.runtime.name", owner.runtime);
        attributes_add_string(to, "k8s.pod.uid", owner.pod_uid);
    }
    if (!tw_message_get(exec, "unit"))
        attributes_add_string(to, "systemd.unit", owner.unit);
}

static void add_exec(struct attributes to, const struct tw_message *exec, bool with_env)
{
    const struct tw_value *exe = tw_message_get(exec, TW_FIELD_EXE);
    struct pair_marks marks = open_pair(to, "process.executable.name", "", 0);
    uint64_t parent;
    int64_t result;
    int link = tw_message_parent(exec, &parent);

    otlp_add_program(to.out, ANY_STRING, exec);
    close_pair(to, marks);
    add_member(to, "", "process.executable.path",
               exe ? exe : tw_message_get(exec, TW_FIELD_FILENAME));
    if (tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result != 0)
        attributes_add_string(to, "error.type", tw_describe_errno(result).text);
    if (link != TW_LINK_NONE) {
        attributes_add_int(to, "tracewire.parent.id", (int64_t)parent);
        attributes_add_string(to, "tracewire.parent.link",
                              link == TW_LINK_BECOME ? "become" : "spawn");
    }
    add_owner(to, exec);
    if (with_env)
        add_environment(to, tw_message_get(exec, TW_FIELD_ENV));
}

/* A bind names this end of a socket, and all else the other. */
static void add_address(struct attributes to, const struct tw_message *event)
{
    const struct tw_value *address = tw_message_get(event, TW_FIELD_ADDRESS);
    const char *op = "", *protocol = "", *side;
    int64_t result = 0;

    tw_value_bytes(tw_message_get(event, TW_FIELD_OP), &op, NULL);
    tw_value_bytes(tw_message_get(event, TW_FIELD_PROTOCOL), &protocol, NULL);
    side = strcmp(op, TW_OP_BIND) == 0 ? "network.local." : "network.peer.";
    add_member(to, side, "port", tw_message_get(event, TW_FIELD_PORT));
    if (!address && tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_NETWORK) &&
        (address = tw_message_get(event, TW_FIELD_PATH)))
        protocol = "unix";
    add_member(to, side, "address", address);
    if (address && tw_word_is_in(protocol, "tcp udp unix"))
        attributes_add_string(to, "network.transport", protocol);
    tw_value_int(tw_message_get(event, TW_FIELD_RESULT), &result);
    if (tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_NETWORK) && result != 0 &&
        result != -EINPROGRESS)
        attributes_add_string(to, "error.type", tw_describe_errno(result).text);
}

void attributes_add_message(struct attributes to, const struct tw_message *message, bool with_env)
{
    const struct tw_value *field = tw_value_first(tw_message_fields(message));
    int32_t pid;

    if (tw_message_id(message))
        attributes_add_int(to, "tracewire.id", (int64_t)tw_message_id(message));
    if (tw_message_pid(message, &pid) == TW_OK)
        attributes_add_int(to, "process.pid", pid);
    for (; field && to.out->length - to.start < 2 * MAX_RECORD; field = tw_value_next(field)) {
        if (tw_message_class(message) == TW_CLASS_STREAM)
            add_member(to, "tracewire.", tw_value_key(field, NULL), field);
        else
            add_field(to, field);
    }
    if (tw_message_class(message) != TW_CLASS_STREAM)
        add_address(to, message);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        add_exec(to, message, with_env);
}

bool attributes_add_ending(struct attributes to, const struct tw_message *exit)
{
    int64_t number;
    char text[24];

    if (tw_value_int(tw_message_get(exit, TW_FIELD_SIGNAL), &number) == TW_OK && number > 0 &&
        number < 128) {
        attributes_add_int(to, "process.exit.code", 128 + number);
        attributes_add_string(to, "error.type", tw_describe_signal(number).text);
        return true;
    }
    if (tw_value_int(tw_message_get(exit, TW_FIELD_EXIT_CODE), &number) != TW_OK)
        return false;
    attributes_add_int(to, "process.exit.code", number);
    snprintf(text, sizeof(text), "%lld", (long long)number);
    attributes_add_string(to, "error.type", number ? text : "");
    return number != 0;
}

void attributes_add_loss(struct attributes to, int64_t count, const char *reason)
{
    if (count >= 0)
        attributes_add_int(to, "tracewire.loss.count", count);
    attributes_add_string(to, "tracewire.loss.reason", reason);
}
