#include "format/template.h"

#include <tracewire/sdk/base/buffer.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A run of conversions that prints one value, such as a device's "%d,%d". */
struct group {
    size_t first;
    size_t last;
    const struct format_field *field;
    enum argument_use use;
    int32_t element;
    struct span key;
    bool bound;
};

struct compiler {
    struct line_template *template;
    struct group groups[PRINT_FMT_MAX_CONVERSIONS];
    size_t group_count;
};

static bool prints_text(const struct conversion *conversion)
{
    return conversion->letter == 's' || conversion->letter == 'p';
}

static const struct format_field *conversion_field(const struct compiler *compiler,
                                                   const struct conversion *conversion)
{
    const struct event_format *format = compiler->template->format;

    return format && conversion->use != ARGUMENT_OTHER
               ? format_find_field(format, conversion->field)
               : NULL;
}

static void piece_init(struct piece *piece, const struct conversion *conversion,
                       const struct format_field *field)
{
    const struct directive *directive = &conversion->directive;
    bool is_string = field && field->is_text && conversion->use == ARGUMENT_PLAIN;

    piece->literal = conversion->literal;
    piece->padded =
        (directive->width > 0 || directive->width == AMOUNT_STAR) && !directive->zero_padded;
    piece->ends_at_key = !is_string && span_ends(conversion->literal, "=");
    piece->max_length = SIZE_MAX;
    if (prints_text(conversion) || (piece->padded && directive->left_justified))
        piece->kind = PIECE_TEXT;
    else if (conversion->letter == 'c')
        piece->kind = PIECE_CHARACTER;
    else
        piece->kind = strchr("xX", conversion->letter) ? PIECE_HEX : PIECE_DECIMAL;
    if (is_string && field->shape == FIELD_ARRAY && !piece->padded)
        piece->max_length = field->size;
}

static void compiler_make_pieces(struct compiler *compiler)
{
    struct line_template *template = compiler->template;
    const struct print_fmt *parsed = &compiler->template->parsed;

    template->tail = parsed->tail;
    template->piece_count = parsed->count;
    for (size_t i = 0; i < parsed->count; i++) {
        const struct conversion *conversion = &parsed->conversions[i];

        piece_init(&template->pieces[i], conversion, conversion_field(compiler, conversion));
        /* Only its width tells where a number ends in "%02x%02x". */
        if (i + 1 < parsed->count && span_empty(conversion[1].literal) &&
            conversion->directive.zero_padded && conversion->directive.width > 0)
            template->pieces[i].max_length = (size_t)conversion->directive.width;
        template->spans_lines |= conversion->letter == 's' || span_find(conversion->literal, "\n");
    }
    template->spans_lines |= span_find(span_trim(template->tail), "\n") != NULL;
    span_take_spaces(parsed->count ? &template->pieces[0].literal : &template->tail);
}

/* The word that introduces a value, as in "key=", "key: 0x" or "[key ". */
static struct span literal_key(struct span literal)
{
    struct span key;

    if (!span_take_suffix(&literal, "0x") && span_ends(literal, " 0"))
        literal.end--;
    while (!span_empty(literal) && strchr("=: \"'({[<", literal.end[-1]))
        literal.end--;
    key = span_last_word(literal);
    return span_length(key) <= CUT_MAX_KEY && (span_empty(key) || !is_digit(*key.at))
               ? key
               : span_of(key.at, 0);
}

static bool literal_has_words(struct span literal)
{
    for (; !span_empty(literal); literal.at++) {
        if (is_letter(*literal.at) || *literal.at == '=')
            return true;
    }
    return false;
}

static void compiler_make_groups(struct compiler *compiler)
{
    struct group *group = NULL;

    for (size_t i = 0; i < compiler->template->parsed.count; i++) {
        const struct conversion *conversion = &compiler->template->parsed.conversions[i];
        const struct format_field *field = conversion_field(compiler, conversion);

        if (group && field && field == group->field && group->use == ARGUMENT_DERIVED &&
            conversion->use == ARGUMENT_DERIVED && !literal_has_words(conversion->literal)) {
            group->last = i;
        } else if (group && span_empty(conversion->literal) && prints_text(conversion) &&
                   prints_text(conversion - 1)) {
            /* Nothing shows where one string ends and the next begins. */
            group->last = i;
            group->use = ARGUMENT_DERIVED;
            if (field != group->field)
                group->field = NULL;
        } else {
            group = &compiler->groups[compiler->group_count++];
            *group = (struct group){
                .first = i,
                .last = i,
                .field = field,
                .use = conversion->use,
                .element = conversion->element,
                .key = literal_key(conversion->literal),
            };
            if (!field && conversion->use == ARGUMENT_PLAIN)
                group->key = literal_key(conversion->field);
        }
    }
}

static enum value_style group_style(const struct compiler *compiler, const struct group *group)
{
    if (group->use == ARGUMENT_LIST)
        return STYLE_HEX;
    if (group->use != ARGUMENT_PLAIN && group->use != ARGUMENT_ELEMENT)
        return STYLE_SYMBOLIC;
    switch (compiler->template->parsed.conversions[group->first].letter) {
    case 'x':
    case 'X':
        return STYLE_HEX;
    case 'o':
        return STYLE_OCTAL;
    case 'p':
        return group->field && group->field->is_text ? STYLE_SYMBOLIC : STYLE_POINTER;
    case 's':
        return STYLE_STRING;
    case 'c':
        return STYLE_SYMBOLIC;
    default:
        return STYLE_DECIMAL;
    }
}

static struct binding *compiler_bind(struct compiler *compiler, struct group *group,
                                     const struct format_field *field)
{
    struct line_template *template = compiler->template;
    struct binding *binding = &template->bindings[template->binding_count++];
    const struct conversion *conversion = &compiler->template->parsed.conversions[group->first];

    group->bound = true;
    *binding = (struct binding){
        .field = field,
        .first = group->first,
        .last = group->last,
        .style = group_style(compiler, group),
        .is_element = field && group->use == ARGUMENT_ELEMENT,
        .or_zero = conversion->or_zero,
        .has_hex_prefix = conversion->letter == 'x' && span_ends(conversion->literal, "0x"),
    };
    memcpy(binding->key, group->key.at, span_length(group->key));
    return binding;
}

static struct group *compiler_find(struct compiler *compiler, const struct format_field *field,
                                   enum argument_use use, int32_t element)
{
    for (size_t i = 0; i < compiler->group_count; i++) {
        struct group *group = &compiler->groups[i];

        if (group->field == field && group->use == use && group->element == element)
            return group;
    }
    return NULL;
}

/* Of several things made from one field, only the one printed under its name stands for it. */
static struct group *compiler_find_derived(struct compiler *compiler,
                                           const struct format_field *field)
{
    struct group *only = NULL;
    size_t count = 0;

    for (size_t i = 0; i < compiler->group_count; i++) {
        struct group *group = &compiler->groups[i];

        if (group->field != field || group->use != ARGUMENT_DERIVED)
            continue;
        if (span_is(group->key, field->name))
            return group;
        only = group;
        count++;
    }
    return count == 1 ? only : NULL;
}

static void compiler_bind_field(struct compiler *compiler, const struct format_field *field)
{
    struct group *group = compiler_find(compiler, field, ARGUMENT_PLAIN, 0);
    int32_t element = 0;

    if (!group)
        group = compiler_find(compiler, field, ARGUMENT_LIST, 0);
    if (group) {
        compiler_bind(compiler, group, field);
        return;
    }
    while ((group = compiler_find(compiler, field, ARGUMENT_ELEMENT, element))) {
        compiler_bind(compiler, group, field);
        element++;
    }
    group = element == 0 ? compiler_find_derived(compiler, field) : NULL;
    if (group)
        compiler_bind(compiler, group, field);
}

static bool compiler_key_free(const struct compiler *compiler, struct span key)
{
    const struct line_template *template = compiler->template;

    for (size_t i = 0; i < template->binding_count; i++) {
        if (!template->bindings[i].field && span_is(key, template->bindings[i].key))
            return false;
    }
    return !span_empty(key) && !(template->format && format_find_field(template->format, key));
}

/*
 * A value such as the name in "vec=1 [action=TIMER]" is no field, but is the label of one. That
 * holds if the field has no other name, and if no bits that the line shows would be lost by it.
 */
static const struct format_field *compiler_find_labelled(const struct compiler *compiler,
                                                         const struct group *group)
{
    const struct line_template *template = compiler->template;
    const struct conversion *conversion = &template->parsed.conversions[group->first];
    const struct format_field *field = template->format && !span_empty(conversion->named)
                                           ? format_find_field(template->format, conversion->named)
                                           : NULL;

    for (size_t i = 0; field && i < template->binding_count; i++) {
        const struct binding *other = &template->bindings[i];

        if (other->label_of == field ||
            (other->field == field && (other->style >= STYLE_OCTAL || !conversion->names_all_bits)))
            return NULL;
    }
    return field;
}

static void compiler_make_bindings(struct compiler *compiler)
{
    const struct event_format *format = compiler->template->format;

    for (size_t i = 0; format && i < format->field_count; i++)
        compiler_bind_field(compiler, &format->fields[i]);
    for (size_t i = 0; i < compiler->group_count; i++) {
        struct group *group = &compiler->groups[i];
        bool has_key = compiler_key_free(compiler, group->key);
        struct binding *binding;

        if (group->bound || (group->field && group->use == ARGUMENT_PLAIN)) /* or a repeat */
            continue;
        binding = compiler_bind(compiler, group, NULL);
        binding->label_of = compiler_find_labelled(compiler, group);
        if (!has_key)
            snprintf(binding->key, sizeof(binding->key), "_arg%zu", group->first + 1);
    }
}

static int compiler_run(struct compiler *compiler, const char *print_fmt)
{
    struct line_template *template = compiler->template;
    int result = print_fmt_parse(&compiler->template->parsed, print_fmt);

    if (result < 0)
        return result;
    template->pieces = calloc(compiler->template->parsed.count + 1, sizeof(*template->pieces));
    template->bindings = calloc(compiler->template->parsed.count + 1, sizeof(*template->bindings));
    if (!template->pieces || !template->bindings)
        return -ENOMEM;
    compiler_make_pieces(compiler);
    compiler_make_groups(compiler);
    compiler_make_bindings(compiler);
    return 0;
}

int template_create(const struct event_format *format, const char *print_fmt,
                    struct line_template **created)
{
    struct compiler *compiler = calloc(1, sizeof(*compiler));
    struct line_template *template = calloc(1, sizeof(*template));
    int result = -ENOMEM;

    if (compiler && template) {
        template->format = format;
        compiler->template = template;
        result = compiler_run(compiler, print_fmt);
    }
    free(compiler);
    if (result < 0)
        template_destroy(template);
    else
        *created = template;
    return result;
}

int template_create_raw(const struct event_format *format, const struct line_template *printed,
                        struct line_template **created)
{
    struct tw_buffer source = {0};
    const char *print_fmt;
    int result;

    tw_buffer_add_char(&source, '"');
    for (size_t i = 0; i < format->field_count; i++)
        tw_buffer_printf(&source, " %s=%%s", format->fields[i].name);
    tw_buffer_add_char(&source, '"');
    for (size_t i = 0; i < format->field_count; i++)
        tw_buffer_printf(&source, ", REC->%s", format->fields[i].name);
    print_fmt = tw_buffer_string(&source);
    result = source.failed ? -ENOMEM : template_create(format, print_fmt, created);
    tw_buffer_finish(&source);

    for (size_t i = 0; result == 0 && i < (*created)->binding_count; i++) {
        struct binding *binding = &(*created)->bindings[i];
        const struct binding *usual = printed ? template_find_field(printed, binding->field) : NULL;

        if (binding->field && !binding->field->is_text)
            binding->style = usual && usual->style <= STYLE_POINTER ? usual->style : STYLE_DECIMAL;
    }
    return result;
}

void template_destroy(struct line_template *template)
{
    if (!template)
        return;
    free(template->bindings);
    free(template->pieces);
    free(template->parsed.text);
    free(template);
}

const struct binding *template_find_field(const struct line_template *template,
                                          const struct format_field *field)
{
    for (size_t i = 0; i < template->binding_count; i++) {
        if (template->bindings[i].field == field)
            return &template->bindings[i];
    }
    return NULL;
}

const struct binding *template_find_key(const struct line_template *template, struct span key)
{
    for (size_t i = 0; i < template->binding_count; i++) {
        const struct binding *binding = &template->bindings[i];

        if (binding->field && !binding->is_element && span_is(key, binding->key))
            return binding;
    }
    return NULL;
}
