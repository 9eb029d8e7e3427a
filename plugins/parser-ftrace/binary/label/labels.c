#include "binary/label/labels.h"

#include "binary/label/evaluate.h"
#include "binary/label/pointer.h"
#include "format/template.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/hash.h>

/* The cache starts afresh once it has about this much. */
#define CACHE_BYTES MIB(4)
#define ENTRY_BYTES 64

/* The table of GFP flags, the longest, has some 10 KiB. */
#define MAX_EXPRESSION_BYTES (64 << 10)

/* In the cache, in place of the id of a text. */
#define NO_LABEL UINT64_MAX

struct label {
    const struct format_field *field;
    const struct binding *binding;
    bool is_address;
    TW_ARRAY(const struct format_field *) inputs;
};

struct labels {
    struct line_template *template;
    TW_ARRAY(struct label) all;
};

static const struct conversion *conversion_at(const struct labels *labels, size_t index)
{
    return &labels->template->parsed.conversions[index];
}

/* The decoder labels one that is printed as a symbol, if it finds no name for it. */
static bool binding_is_address(const struct labels *labels, const struct binding *binding)
{
    return binding->field && !binding->is_element &&
           (binding->style == STYLE_HEX || binding->style == STYLE_POINTER) &&
           !conversion_at(labels, binding->first)->directive.extension[0] &&
           format_field_may_be_address(labels->template->format, binding->field);
}

/* A pointer or a string that is printed as such already has its value in the field. */
static bool binding_has_label(const struct labels *labels, const struct binding *binding)
{
    const struct conversion *first = conversion_at(labels, binding->first);

    if (binding->label_of || binding_is_address(labels, binding))
        return true;
    if (!binding->field || binding->is_element || binding->field->is_text_list)
        return false;
    if (first->letter == 'p')
        return binding->field->shape != FIELD_SCALAR || first->use == ARGUMENT_DERIVED;
    return binding->style == STYLE_SYMBOLIC || binding->style == STYLE_OCTAL;
}

static int label_find_inputs(const struct labels *labels, struct label *label, struct span argument)
{
    while (!span_empty(argument)) {
        struct span name = expression_take_reference(&argument);
        const struct format_field *field =
            span_empty(name) ? NULL : format_find_field(labels->template->format, name);
        size_t i = 0;

        while (i < label->inputs.count && label->inputs.items[i] != field)
            i++;
        if (field && i == label->inputs.count && TW_ARRAY_ADD(&label->inputs, field) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int labels_plan(struct labels *labels, const struct binding *binding)
{
    struct label label = {binding->field ? binding->field : binding->label_of,
                          binding,
                          binding_is_address(labels, binding),
                          {0}};
    struct span arguments = {conversion_at(labels, binding->first)->argument.at,
                             conversion_at(labels, binding->last)->argument.end};

    if (span_length(arguments) > MAX_EXPRESSION_BYTES)
        return 0;
    if (label_find_inputs(labels, &label, arguments) == 0 && TW_ARRAY_ADD(&labels->all, label) == 0)
        return 0;
    TW_ARRAY_FINISH(&label.inputs);
    return -ENOMEM;
}

int labels_create(const struct event_format *format, struct labels **created)
{
    struct labels *labels = calloc(1, sizeof(*labels));
    int error = !labels             ? -ENOMEM
                : format->print_fmt ? template_create(format, format->print_fmt, &labels->template)
                                    : -EINVAL;

    for (size_t i = 0; error == 0 && i < labels->template->binding_count; i++) {
        if (binding_has_label(labels, &labels->template->bindings[i]))
            error = labels_plan(labels, &labels->template->bindings[i]);
    }
    *created = error == 0 && labels->all.count > 0 ? labels : NULL;
    if (!*created)
        labels_destroy(labels);
    return error == -ENOMEM ? error : 0;
}

void labels_destroy(struct labels *labels)
{
    if (!labels)
        return;
    for (size_t i = 0; i < labels->all.count; i++)
        TW_ARRAY_FINISH(&labels->all.items[i].inputs);
    TW_ARRAY_FINISH(&labels->all);
    template_destroy(labels->template);
    free(labels);
}

void label_cache_finish(struct label_cache *cache)
{
    tw_idmap_finish(&cache->by_input);
    tw_intern_finish(&cache->texts);
    tw_buffer_finish(&cache->operands);
    tw_buffer_finish(&cache->text);
    cache->bytes = 0;
}

/* The argument is an array, or the address of a field that is none. */
static int pointer_conversion_print(struct tw_buffer *out, const struct conversion *conversion,
                                    const struct evaluation *in)
{
    struct span argument = span_trim(conversion->argument);
    bool is_address = span_take(&argument, "&");
    const struct format_field *field =
        format_find_field(in->format, expression_whole_field(argument));
    struct span bytes;

    if (!field || (field->shape == FIELD_SCALAR && !is_address) ||
        !field_locate(in->layout, in->record, field, &bytes))
        return -EINVAL;
    return pointer_print(out, conversion->directive.extension, bytes, in->layout->big_endian);
}

/* Returns 0, or -EINVAL if only the kernel can print it. */
static int conversion_print(struct tw_buffer *out, const struct conversion *conversion,
                            const struct evaluation *in)
{
    const struct directive *directive = &conversion->directive;

    if (directive->width == AMOUNT_STAR || directive->precision == AMOUNT_STAR)
        return -EINVAL;
    if (directive->letter == 'p')
        return pointer_conversion_print(out, conversion, in);
    struct operand value = evaluate(in, conversion->argument);
    char byte = (char)value.bits;

    if (value.kind != (directive->letter == 's' ? OPERAND_TEXT : OPERAND_NUMBER))
        return -EINVAL;
    if (directive->letter == 's')
        directive_add_text(out, directive,
                           span_of(tw_buffer_string(in->texts) + value.bits, value.size));
    else if (directive->letter == 'c')
        directive_add_text(out, directive, span_of(&byte, 1));
    else
        directive_add_integer(out, directive, value.bits,
                              directive->size ? directive->size : in->layout->long_size);
    return 0;
}

/* Prints what template_cut would take from the kernel's line. */
static int label_print(const struct labels *labels, const struct binding *binding,
                       struct tw_buffer *out, const struct evaluation *in)
{
    int error = 0;

    if (binding->has_hex_prefix)
        tw_buffer_add_string(out, "0x");
    for (size_t i = binding->first; error == 0 && i <= binding->last; i++) {
        const struct conversion *conversion = conversion_at(labels, i);

        if (i > binding->first)
            tw_buffer_add(out, conversion->literal.at, span_length(conversion->literal));
        tw_buffer_clear(in->texts);
        error = conversion_print(out, conversion, in);
        if (in->texts->failed || out->failed)
            return -ENOMEM;
    }
    return error;
}

/* Returns the id of the text, NO_LABEL, or 0 without memory. */
static uint64_t label_work_out(const struct labels *labels, const struct label *label,
                               struct label_cache *cache, const struct evaluation *in)
{
    tw_buffer_clear(&cache->text);
    int error = label_print(labels, label->binding, &cache->text, in);

    cache->bytes += ENTRY_BYTES + cache->text.length;
    if (error < 0)
        return error == -ENOMEM ? 0 : NO_LABEL;
    const char *start = tw_buffer_string(&cache->text);
    struct span text = span_of(start, cache->text.failed ? 0 : cache->text.length);

    if (labels->template->pieces[label->binding->first].padded)
        text = span_trim(text);
    return cache->text.failed ? 0 : tw_intern_add(&cache->texts, text.at, span_length(text));
}

static uint64_t label_hash(const struct label *label, const struct evaluation *in)
{
    uint64_t hash = (uintptr_t)label;

    for (size_t i = 0; i < label->inputs.count; i++) {
        const struct format_field *field = label->inputs.items[i];
        struct span bytes;
        uint64_t bits;

        if (field->shape == FIELD_SCALAR && field_read_number(in->layout, in->record, field, &bits))
            hash = tw_hash_add(hash, bits);
        else if (field_locate(in->layout, in->record, field, &bytes))
            hash = tw_hash_add(hash, tw_hash_bytes(bytes.at, span_length(bytes)));
        else
            hash = ~hash;
    }
    return hash;
}

int labels_add(const struct labels *labels, struct label_cache *cache,
               const struct page_layout *layout, const struct record *record,
               struct emitter *emitter)
{
    const struct evaluation in = {labels->template->format, layout, record, &cache->operands};

    if (cache->bytes > CACHE_BYTES)
        label_cache_finish(cache);
    for (size_t i = 0; i < labels->all.count; i++) {
        const struct label *label = &labels->all.items[i];
        uint64_t id;
        size_t length;

        if (label->is_address || (label->binding->field && label->binding->style == STYLE_OCTAL)) {
            if (field_read_number(layout, record, label->field, &id))
                (label->is_address ? emitter_label_address
                                   : emitter_label_octal)(emitter, label->field->name, id);
            continue;
        }
        uint64_t hash = label_hash(label, &in);

        id = tw_idmap_get(&cache->by_input, hash);
        if (id == 0) {
            id = label_work_out(labels, label, cache, &in);
            if (id == 0 || tw_idmap_put(&cache->by_input, hash, id) < 0)
                return -ENOMEM;
        }
        if (id != NO_LABEL) {
            const char *text = tw_intern_get(&cache->texts, (uint32_t)id, &length);

            emitter_label(emitter, label->field->name, span_of(text, length));
        }
    }
    return 0;
}
