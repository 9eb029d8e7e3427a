#include "format/format.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define FIELDS_AT_ONCE 8

static bool type_has_word(struct span type, const char *word)
{
    while (!span_empty(type)) {
        struct span next = span_take_word(&type);

        if (span_empty(next))
            type.at++;
        else if (*next.at == *word && span_is(next, word))
            return true;
    }
    return false;
}

/* The size of a C type that is the same on every machine; 0 for any other. */
static uint32_t type_size(struct span type)
{
    static const struct {
        const char *word;
        uint32_t size;
    } types[] = {{"char", 1}, {"bool", 1}, {"short", 2}, {"int", 4}, {"unsigned", 4}, {"pid_t", 4}};
    static const char *const widths[] = {"8", "16", "32", "64"};

    if (span_find(type, "long long"))
        return 8;
    if (type_has_word(type, "long"))
        return 0;
    for (size_t i = 0; i < TW_COUNT_OF(types); i++) {
        if (type_has_word(type, types[i].word))
            return types[i].size;
    }
    /* u8, __be16, uint32_t and their kin. */
    span_take_suffix(&type, "_t");
    for (size_t i = 0; i < TW_COUNT_OF(widths); i++) {
        if (span_ends(type, widths[i]))
            return 1U << i;
    }
    return 0;
}

/* Works out the shape from an element's type and the bounds, such as "[16]", that follow it. */
static void field_classify(struct format_field *field, struct span type, struct span bounds)
{
    bool is_pointer = span_find(type, "*");
    uint64_t count;

    if (span_take(&type, "__data_loc"))
        field->shape = FIELD_DATA_LOC;
    else if (span_take(&type, "__rel_loc"))
        field->shape = FIELD_REL_LOC;
    else if (field->size == 0)
        field->shape = FIELD_TAIL;
    else
        field->shape = span_empty(bounds) ? FIELD_SCALAR : FIELD_ARRAY;

    field->is_text_list = field->shape == FIELD_DATA_LOC && span_find(type, "char[][");
    if (field->is_text_list)
        type.end = span_find(type, "[");
    else if (field->shape == FIELD_DATA_LOC && span_ends(type, "char[]") && !span_empty(bounds))
        field->is_text_list = true;
    span_take_suffix(&type, "[]");
    type = span_trim(type);
    field->is_text =
        field->shape != FIELD_SCALAR && (span_is(type, "char") || span_is(type, "const char"));
    field->unit_size = is_pointer ? 0 : type_size(type);
    field->is_long = is_pointer || (field->unit_size == 0 && (type_has_word(type, "long") ||
                                                              type_has_word(type, "cpumask_t")));

    /* A plain bound beats the type, whose size may be unknown or the machine's. */
    if (field->shape == FIELD_ARRAY && !field->is_text && span_take(&bounds, "[") &&
        span_take_number(&bounds, 10, &count) && span_is(bounds, "]") && count > 0 &&
        field->size % count == 0)
        field->unit_size = (uint32_t)(field->size / count);
}

static bool attribute_read(struct span attributes, const char *key, uint32_t *out)
{
    const char *found = span_find(attributes, key);
    int32_t value;

    if (!found)
        return false;
    attributes.at = found + strlen(key);
    span_take_spaces(&attributes);
    if (!span_take_int(&attributes, &value) || !span_starts(attributes, ";"))
        return false;
    *out = (uint32_t)value;
    return true;
}

/* Where the bounds that end a declaration begin. They may nest, and there may be several. */
static const char *bounds_start(struct span declaration)
{
    const char *at = declaration.end;
    size_t depth = 0;

    while (at > declaration.at && (depth > 0 || at[-1] == ']')) {
        at--;
        depth += *at == ']';
        depth -= *at == '[';
    }
    return at;
}

/* Parses what follows "field:". */
static int field_parse(struct format_field *field, struct span line)
{
    const char *semicolon = span_find(line, ";");
    uint32_t is_signed = 0;

    if (!semicolon)
        return -EINVAL;

    struct span attributes = {semicolon, line.end};
    struct span declaration = span_trim((struct span){line.at, semicolon});
    struct span bounds = {bounds_start(declaration), declaration.end};
    struct span name = span_last_word(span_trim_end((struct span){declaration.at, bounds.at}));
    struct span type = span_trim_end((struct span){declaration.at, name.at});

    if (span_empty(name) || !attribute_read(attributes, "offset:", &field->offset) ||
        !attribute_read(attributes, "size:", &field->size))
        return -EINVAL;
    attribute_read(attributes, "signed:", &is_signed); /* the oldest kernels do not say */
    field->is_signed = is_signed;
    field_classify(field, type, bounds);

    field->name = strndup(name.at, span_length(name));
    field->type = calloc(span_length(type) + span_length(bounds) + 1, 1);
    if (!field->name || !field->type)
        return -ENOMEM;
    memcpy(mempcpy(field->type, type.at, span_length(type)), bounds.at, span_length(bounds));
    return 0;
}

/* The common fields and the event's own share one array, which `common` owns. */
static int format_add_field(struct event_format *format, struct span line, const char **problem)
{
    size_t count = format->common_count + format->field_count;
    struct format_field *all;
    int result;

    if (count == FORMAT_MAX_FIELDS) {
        *problem = "the format has more than " LIMIT_TEXT(FORMAT_MAX_FIELDS) " fields";
        return -EINVAL;
    }
    all = count % FIELDS_AT_ONCE ? format->common
                                 : realloc(format->common, (count + FIELDS_AT_ONCE) * sizeof(*all));
    if (!all)
        return -ENOMEM;
    format->common = all;
    all[count] = (struct format_field){0};
    result = field_parse(&all[count], line);
    if (result == 0 && format->field_count == 0 && strncmp(all[count].name, "common_", 7) == 0)
        format->common_count++;
    else
        format->field_count++;
    format->fields = all + format->common_count;
    *problem = "a field of the format lacks its name, offset or size";
    return result;
}

static int string_set(char **string, struct span text)
{
    text = span_trim(text);
    free(*string);
    *string = strndup(text.at, span_length(text));
    return *string ? 0 : -ENOMEM;
}

static int format_read_lines(struct event_format *format, struct span text, const char **problem)
{
    int result = 0;

    span_take_bom(&text);
    while (result == 0 && !span_empty(text)) {
        struct span line = span_trim(span_take_line(&text));

        if (span_take(&line, "print fmt:")) /* it may hold raw newlines */
            return string_set(&format->print_fmt, (struct span){line.at, text.end});
        if (span_take(&line, "field:") || span_take(&line, "field special:")) {
            result = format_add_field(format, line, problem);
        } else if (span_take(&line, "name:")) {
            result = string_set(&format->name, line);
        } else if (span_take(&line, "ID:")) {
            span_take_spaces(&line);
            *problem = "the format's ID is not a number";
            result = span_take_int(&line, &format->id) ? 0 : -EINVAL;
        }
    }
    return result;
}

static int format_fill(struct event_format *format, const char *system, struct span text,
                       const char **problem)
{
    int result = format_read_lines(format, text, problem);

    if (result < 0)
        return result;
    if (system && (!format->name || !*format->name)) {
        *problem = "the format has no name";
        return -EINVAL;
    }
    if (!format->common) {
        *problem = "the format has no fields";
        return -EINVAL;
    }
    if (!format->name)
        format->name = strdup("");
    format->system = strdup(system ? system : "");
    return format->name && format->system ? 0 : -ENOMEM;
}

int format_parse(const char *system, const char *text, size_t length, struct event_format **format,
                 const char **problem)
{
    struct event_format *parsed;
    int result;

    if (length > FORMAT_MAX_BYTES) {
        *problem = FORMAT_TOO_LARGE;
        return -EINVAL;
    }
    parsed = calloc(1, sizeof(*parsed));
    if (!parsed)
        return -ENOMEM;
    parsed->id = -1;
    result = format_fill(parsed, system, span_of(text, length), problem);
    if (result < 0) {
        format_destroy(parsed);
        return result;
    }
    *format = parsed;
    return 0;
}

void format_destroy(struct event_format *format)
{
    if (!format)
        return;
    for (size_t i = 0; i < format->common_count + format->field_count; i++) {
        free(format->common[i].name);
        free(format->common[i].type);
    }
    free(format->common);
    free(format->print_fmt);
    free(format->name);
    free(format->system);
    free(format);
}

static const struct format_field *fields_find(const struct format_field *fields, size_t count,
                                              struct span name)
{
    for (size_t i = 0; i < count; i++) {
        if (span_is(name, fields[i].name))
            return &fields[i];
    }
    return NULL;
}

const struct format_field *format_find_field(const struct event_format *format, struct span name)
{
    return fields_find(format->fields, format->field_count, name);
}

const struct format_field *format_find_common(const struct event_format *format, const char *name)
{
    return fields_find(format->common, format->common_count, span_of_string(name));
}

bool format_is_probe(const struct event_format *format)
{
    return (format->field_count > 0 &&
            strncmp(format->fields[0].name, "__probe_", strlen("__probe_")) == 0) ||
           strcmp(format->system, "eprobes") == 0;
}

uint32_t format_field_element_size(const struct format_field *field, uint32_t long_size)
{
    if (field->unit_size > 0)
        return field->unit_size;
    return field->is_long && long_size > 0 ? long_size : 1;
}

const char *format_shape_name(enum field_shape shape)
{
    static const char *const names[] = {
        [FIELD_SCALAR] = "scalar",   [FIELD_ARRAY] = "array", [FIELD_DATA_LOC] = "data_loc",
        [FIELD_REL_LOC] = "rel_loc", [FIELD_TAIL] = "tail",
    };

    return names[shape];
}
