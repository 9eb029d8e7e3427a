#include "select/path.h"

#include "message/layout.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

const char *const path_root_names[] = {
    "type",   "source",  "id",   "kind",       "time_ns",       "pid",
    "parent", "program", "time", TW_FIELD_ENV, TW_FIELD_FIELDS, NULL,
};

static bool is_key_byte(char byte)
{
    return isascii(byte) && (isalnum(byte) || byte == '_' || byte == '-');
}

static int read_key(struct scanner *scanner, struct tw_buffer *key, bool is_first)
{
    const char *start = scanner->at;

    if (!is_first && (*start == '"' || *start == '\''))
        return scanner_read_quoted(scanner, key);
    while (is_key_byte(*scanner->at))
        tw_buffer_add_char(key, *scanner->at++);
    if (is_first && (!key->length || *start == '-' || isdigit((unsigned char)*start)))
        return scanner_fail(scanner, start, "expected a path, such as pid or fields.prev_pid");
    return key->length ? 0 : scanner_fail(scanner, start, "expected a key after the dot");
}

static int read_index(struct scanner *scanner, struct tw_buffer *key)
{
    size_t length = strspn(scanner->at, DIGITS);

    if (!length || scanner->at[length] != ']')
        return scanner_fail(scanner, scanner->at, "expected a position in the list, as in argv[0]");
    tw_buffer_add(key, scanner->at, length);
    scanner->at += length + 1;
    return 0;
}

static int read_keys(struct tw_path *path, struct scanner *scanner, struct tw_buffer *name)
{
    struct tw_buffer key = {0};
    int result = read_key(scanner, &key, true);

    while (!result) {
        const char *text = tw_buffer_string(&key);

        tw_buffer_printf(name, "%s%s", path->keys.count ? "." : "", text);
        result = key.failed ? -ENOMEM : strings_append(&path->keys, text);
        if (result || (*scanner->at != '.' && *scanner->at != '['))
            break;
        tw_buffer_clear(&key);
        result = *scanner->at++ == '.' ? read_key(scanner, &key, false) : read_index(scanner, &key);
    }
    tw_buffer_finish(&key);
    return result;
}

int path_init(struct tw_path *path, struct scanner *scanner)
{
    struct tw_buffer name = {0};
    int result;

    *path = (struct tw_path){0};
    result = read_keys(path, scanner, &name);
    tw_buffer_string(&name);
    path->name = name.data;
    if (result || name.failed)
        return result ? result : -ENOMEM;
    while (path_root_names[path->root] &&
           strcmp(path_root_names[path->root], path->keys.items[0]) != 0)
        path->root++;
    return 0;
}

void path_finish(struct tw_path *path)
{
    free(path->name);
    strings_finish(&path->keys);
}

struct tw_path *tw_path_create(const char *text, struct tw_syntax_error *error)
{
    struct tw_path *path = calloc(1, sizeof(*path));
    struct scanner scanner;
    int result = scanner_init(&scanner, text, error);

    if (!result) {
        scanner_skip_blanks(&scanner);
        result = path ? path_init(path, &scanner) : -ENOMEM;
    }
    if (!result && *scanner_skip_blanks(&scanner))
        result = scanner_fail(&scanner, scanner.at, "expected the end of the path");
    if (!result)
        return path;
    tw_path_destroy(path);
    scanner_report(&scanner, result);
    return NULL;
}

void tw_path_destroy(struct tw_path *path)
{
    if (path)
        path_finish(path);
    free(path);
}

bool path_reads_field(const struct tw_path *path, const char *field)
{
    return strcmp(field, path->keys.items[0]) == 0 ||
           (path->root == ROOT_PROGRAM && strcmp(field, TW_FIELD_FILENAME) == 0) ||
           (path->root == ROOT_FIELDS &&
            (strcmp(field, TW_FIELD_LABELS) == 0 || tw_word_starts_with(field, "fields.")));
}

struct walk {
    operand_visitor *visit;
    const void *context;
};

static int visit_operand(const struct walk *walk, struct operand operand)
{
    return walk->visit(walk->context, &operand);
}

static int visit_text(const struct walk *walk, const char *text)
{
    return visit_operand(walk, operand_of_text(text, strlen(text)));
}

static int visit_int(const struct walk *walk, int64_t number)
{
    return visit_operand(walk, operand_of_number(number_of_int(number)));
}

static bool is_index(const char *key)
{
    return *key && !key[strspn(key, DIGITS)];
}

/* `labels` is the value at the same place in the map of labels. */
static int descend(const struct walk *walk, const struct tw_value *value,
                   const struct tw_value *labels, char *const *keys)
{
    const struct tw_value *item = tw_value_first(value);
    int result = 0;

    /* Text that is read without its format file may give a label and no field. */
    if (!value && !*keys && tw_value_type(labels) == TW_TYPE_BYTES)
        return descend(walk, labels, NULL, keys);
    if (tw_value_state(value) == TW_ABSENT)
        return 0;
    if (!*keys)
        return visit_operand(walk, operand_of_value(value, labels));
    if (tw_value_state(value) >= TW_REDACTED)
        return 0;
    if (tw_value_type(value) != TW_TYPE_LIST)
        return descend(walk, tw_value_get(value, *keys), tw_value_get(labels, *keys), keys + 1);
    if (is_index(*keys)) {
        for (uint64_t left = strtoull(*keys, NULL, 10); item && left; left--)
            item = tw_value_next(item);
        return descend(walk, item, NULL, keys + 1);
    }
    for (; item && !result; item = tw_value_next(item))
        result = descend(walk, item, NULL, keys);
    return result;
}

/* Like getenv, it takes the first entry with that name. */
static int visit_variable(const struct walk *walk, const struct tw_value *env, const char *name)
{
    size_t length = strlen(name);

    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        struct operand entry = operand_of_value(item, NULL);

        if (entry.length > length && entry.text[length] == '=' &&
            memcmp(entry.text, name, length) == 0) {
            entry.text += length + 1;
            entry.length -= length + 1;
            entry.value = NULL;
            return walk->visit(walk->context, &entry);
        }
    }
    return 0;
}

static int visit_program(const struct walk *walk, const struct tw_message *message)
{
    struct operand name = operand_of_value(tw_message_get(message, TW_FIELD_FILENAME), NULL);
    const char *slash = name.length ? memrchr(name.text, '/', name.length) : NULL;

    if (name.state == TW_ABSENT || !tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return 0;
    if (slash) {
        name.length -= slash + 1 - name.text;
        name.text = slash + 1;
        name.value = NULL;
    }
    return walk->visit(walk->context, &name);
}

/* `parent` alone stands for the id, as the envelope has no map to give. */
static int visit_parent(const struct walk *walk, const struct tw_message *message,
                        char *const *keys)
{
    if (message->link == TW_LINK_NONE || (keys[0] && keys[1]))
        return 0;
    if (!keys[0] || strcmp(keys[0], "id") == 0)
        return visit_int(walk, (int64_t)message->parent_id);
    if (strcmp(keys[0], "link") == 0)
        return visit_text(walk, message->link == TW_LINK_SPAWN ? "spawn" : "become");
    return 0;
}

static int visit_envelope(const struct walk *walk, const struct tw_message *message,
                          enum path_root root)
{
    bool is_event = message->message_class == TW_CLASS_EVENT;

    switch (root) {
    case ROOT_TYPE:
        return visit_text(walk, is_event                                   ? "event"
                                : message->message_class == TW_CLASS_STATE ? "state"
                                                                           : message->kind);
    case ROOT_SOURCE:
        return visit_int(walk, message->source);
    case ROOT_ID:
        return is_event ? visit_int(walk, (int64_t)message->id) : 0;
    case ROOT_KIND:
        return visit_text(walk, message->kind);
    case ROOT_PID:
        return message->has_pid ? visit_int(walk, message->pid) : 0;
    case ROOT_TIME_NS:
        return message->has_time ? visit_int(walk, message->time_ns) : 0;
    default:
        return message->has_time ? visit_int(walk, time_since(message->origin_ns, message->time_ns))
                                 : 0;
    }
}

int path_walk(const struct tw_path *path, const struct tw_message *message, operand_visitor *visit,
              const void *context)
{
    const struct walk walk = {visit, context};
    char *const *rest = path->keys.items + 1;
    const struct tw_value *field;

    if (path->root < ROOT_PARENT)
        return *rest ? 0 : visit_envelope(&walk, message, path->root);
    if (path->root == ROOT_PARENT)
        return visit_parent(&walk, message, rest);

    /* A third party's own field called program or time comes before ours. */
    field = tw_message_get(message, path->keys.items[0]);
    if (!field && !*rest && path->root == ROOT_PROGRAM)
        return visit_program(&walk, message);
    if (!field && !*rest && path->root == ROOT_TIME)
        return visit_envelope(&walk, message, ROOT_TIME);
    if (path->root == ROOT_ENV && *rest && tw_value_type(field) == TW_TYPE_LIST)
        return visit_variable(&walk, field, path->name + sizeof(TW_FIELD_ENV));
    return descend(&walk, field,
                   field && path->root == ROOT_FIELDS ? tw_message_get(message, "labels") : NULL,
                   rest);
}

struct public_visit {
    tw_path_visitor *visit;
    void *context;
};

/* What was worked out has no value in the message, so it gets one for the length of the call. */
static int visit_as_value(const void *context, const struct operand *operand)
{
    const struct public_visit *public = context;
    bool is_text = operand->type == TW_TYPE_BYTES;
    size_t size = VALUE_HEAD(0) + ALIGN8(operand->length + 1);
    uint64_t small[32] = {0};
    const char *label = NULL;
    struct tw_value *value;
    int result;

    tw_value_bytes(operand->label, &label, NULL);
    if (operand->value)
        return public->visit(public->context, operand->value, label);
    value = size + END_MARK <= sizeof(small) ? (void *)small : calloc(1, size + END_MARK);
    if (!value)
        return -ENOMEM;
    memcpy(value,
           &(struct tw_value){.size = size,
                              .length = operand->length,
                              .type = operand->type,
                              .state = operand->state},
           offsetof(struct tw_value, key));
    memcpy((char *)value + VALUE_HEAD(0),
           is_text ? (const void *)operand->text : &operand->number.bits,
           is_text ? operand->length : sizeof(operand->number.bits));
    result = public->visit(public->context, value, NULL);
    if (value != (void *)small)
        free(value);
    return result;
}

int tw_path_visit(const struct tw_path *path, const struct tw_message *message,
                  tw_path_visitor *visit, void *context)
{
    return path_walk(path, message, visit_as_value, &(struct public_visit){visit, context});
}
