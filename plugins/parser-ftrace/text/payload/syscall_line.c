#include "text/payload/syscall_line.h"

/* The field that holds what an argument points to: `filename` has `__filename_val`. */
static const struct format_field *format_find_content(const struct event_format *format,
                                                      struct span name)
{
    for (size_t i = 0; format && i < format->field_count; i++) {
        struct span field = span_of_string(format->fields[i].name);

        if (format->fields[i].is_text && span_take(&field, "__") &&
            span_take_suffix(&field, "_val") && span_length(field) == span_length(name) &&
            memcmp(field.at, name.at, span_length(name)) == 0)
            return &format->fields[i];
    }
    return NULL;
}

/* Takes "name: ", or "const char * name: " as the verbose option has it. */
static bool name_take(struct span *text, struct span *name)
{
    struct span declaration = span_of(text->at, 0);
    bool plain = true;

    for (; declaration.end < text->end && *declaration.end != ':'; declaration.end++) {
        if (*declaration.end == ',')
            return false;
        plain &= is_word(*declaration.end) || *declaration.end == ' ' || *declaration.end == '*';
    }
    *name = span_last_word(declaration);
    if (span_empty(*name) || !span_starts((struct span){declaration.end, text->end}, ": ") ||
        !(plain || span_find(declaration, "__attribute__")))
        return false;
    text->at = declaration.end + 2;
    return true;
}

/* Whether the text starts with a value as the kernel prints one, rather than within a string. */
static bool starts_value(struct span text)
{
    while (!span_empty(span_take_word(&text)) && span_take(&text, "|"))
        ;
    return span_empty(text) || span_starts(text, ", ") || span_starts(text, " \"") ||
           span_starts(text, " (");
}

/* A string is printed unescaped, so it ends only at a quote before the next argument. */
static const char *value_end(const struct event_format *format, struct span text)
{
    bool quoted = false;

    for (const char *at = text.at; at < text.end; at++) {
        struct span before = {text.at, at};
        struct span after = {at + 1, text.end};
        struct span name;

        quoted |= *at == '"';
        if (*at != ',' || !span_take(&after, " ") || !name_take(&after, &name))
            continue;
        if (!quoted || ((span_ends(before, "\"") || span_ends(before, "...")) &&
                        starts_value(after) && (!format || format_find_field(format, name))))
            return at;
    }
    return text.end;
}

/* Cuts ` "text"`, or ` (74:65) "te"` where some byte cannot be printed. */
static void content_cut(const struct format_field *field, struct span text, struct cut *cut)
{
    const char *close;

    if (span_take(&text, " (") && (close = span_find(text, ")"))) {
        cut_add(cut, field, (struct span){text.at, close}, STYLE_HEX_BYTES);
    } else if (span_take(&text, " \"")) {
        bool whole = span_take_suffix(&text, "\"");

        if (!whole && span_take_suffix(&text, "..."))
            span_take_suffix(&text, "\"");
        cut_add(cut, field, text, whole ? STYLE_STRING : STYLE_PREFIX);
    } else {
        cut_add(cut, field, span_trim(text), STYLE_SYMBOLIC);
    }
}

/*
 * Older kernels print every argument in hex with no prefix. Newer ones write 0x, and so a bare
 * number is decimal or, with a leading zero, octal. All that can record strings are newer.
 */
static bool prints_bare_hex(const struct event_format *format, struct span arguments)
{
    bool records_strings =
        format && format->field_count > 0 && format->fields[format->field_count - 1].is_text;

    return !records_strings && !span_find(arguments, ": 0x");
}

static void argument_cut(struct span name, struct span value, bool bare_hex, struct cut *cut)
{
    const struct format_field *field = cut->format ? format_find_field(cut->format, name) : NULL;
    const char *space = memchr(value.at, ' ', span_length(value));
    const struct format_field *content = space ? format_find_content(cut->format, name) : NULL;
    enum value_style style =
        span_starts(value, "0") && !span_starts(value, "0x") ? STYLE_OCTAL : STYLE_DECIMAL;

    if (!field || cut_has(cut, field)) {
        cut_add_extra(cut, name, value);
        return;
    }
    if (content) {
        content_cut(content, (struct span){space, value.end}, cut);
        value.end = space;
    }
    cut_add(cut, field, value, bare_hex ? STYLE_HEX : style);
}

void syscall_cut_enter(const struct event_format *format, struct span arguments, struct cut *cut)
{
    bool bare_hex = prints_bare_hex(format, arguments);
    struct span name;

    cut_reset(cut, format);
    while (cut->count + 3 < CUT_MAX_VALUES && name_take(&arguments, &name)) {
        struct span value = {arguments.at, value_end(format, arguments)};

        argument_cut(name, value, bare_hex, cut);
        arguments.at = value.end;
        span_take(&arguments, ", ");
    }
    if (!span_empty(arguments))
        cut_add_undeclared(cut, span_of_string(CUT_TEXT_KEY), arguments);
}

void syscall_cut_exit(const struct event_format *format, struct span result, struct cut *cut)
{
    cut_reset(cut, format);
    argument_cut(span_of_string("ret"), result, true, cut);
}

static bool integer_take(struct span *text, int64_t *integer)
{
    bool negative = span_take(text, "-");
    uint64_t number;

    if (!span_take_number(text, 10, &number))
        return false;
    *integer = (int64_t)(negative ? -number : number);
    return true;
}

/* `trace-cmd report -R` prints "id=0 args=..." and "id=0 ret=5". */
bool syscall_parse_raw(struct span payload, struct syscall *call)
{
    span_take_spaces(&payload);
    if (!(span_take(&payload, "NR ") || span_take(&payload, "id=")) ||
        !integer_take(&payload, &call->number))
        return false;
    call->is_exit = span_take(&payload, " = ") || span_take(&payload, " ret=");
    if (call->is_exit)
        return integer_take(&payload, &call->result) && span_empty(span_trim(payload));
    return span_starts(payload, " (") || span_starts(payload, " args=");
}

void syscall_look_ahead(struct syscalls *syscalls, struct span lines)
{
    static const char name[] = "sys_exit:";
    struct syscall call;

    for (const char *at; syscalls_undecided(syscalls) && (at = span_find(lines, name));) {
        lines.at = at + strlen(name);
        struct span payload = span_take_line(&lines);

        while (!span_empty(payload) && !is_letter(*payload.at))
            payload.at++;
        if (payload.end < lines.end && syscall_parse_raw(payload, &call))
            syscalls_learn(syscalls, &call);
    }
}
