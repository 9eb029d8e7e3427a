#include "binary/decode/packer.h"

#include <stdlib.h>
#include <sys/param.h>

/* A record with a longer list gets a message of its own. */
#define MAX_ITEMS 32

struct column {
    const struct planned_field *planned;
    const char *name;
    uint32_t offset;
    uint32_t number_size; /* 0 unless it is one number */
    bool is_signed;
    uint16_t key; /* the place of its name in the pack */
};

struct packer {
    const struct plan *plan;
    uint16_t name;        /* likewise */
    uint64_t named_in;    /* the number of the pack that has those names */
    uint64_t numbers_end; /* a shorter record lacks one of the numbers */
    size_t most_fields;
    size_t count;
    struct column columns[];
};

static bool add_column(struct packer *packer, const struct planned_field *planned)
{
    const struct format_field *field = planned->field;
    uint32_t size = planned->use == USE_NUMBER ? field->size : 0;

    packer->columns[packer->count++] =
        (struct column){planned, field->name, field->offset, size, field->is_signed, 0};
    if (size)
        packer->numbers_end = MAX(packer->numbers_end, (uint64_t)field->offset + size);
    packer->most_fields += planned->use == USE_NUMBERS ? 1 + MAX_ITEMS : 1;
    return packer->most_fields <= PACK_MAX_FIELDS &&
           (size || planned->use == USE_NUMBERS || planned->use == USE_TEXT);
}

struct packer *packer_create(const struct plan *plan)
{
    /* The tracers' events have more to them than their fields. */
    if (!plan->format || strcmp(plan->format->system, "ftrace") == 0)
        return NULL;

    struct packer *packer = calloc(1, sizeof(*packer) + plan->field_count * sizeof(struct column));
    if (!packer)
        return NULL;
    packer->plan = plan;
    for (size_t i = 0; i < plan->field_count; i++) {
        if (!plan->fields[i].is_unread && !add_column(packer, &plan->fields[i])) {
            free(packer);
            return NULL;
        }
    }
    return packer;
}

static void add_names(struct packer *packer, struct pack *pack)
{
    packer->name = pack_add_text(pack, span_of_string(packer->plan->name));
    for (size_t i = 0; i < packer->count; i++)
        packer->columns[i].key = pack_add_text(pack, span_of_string(packer->columns[i].name));
    packer->named_in = pack->is_unfit ? 0 : pack->number;
}

static inline struct tw_packed_field number_at(const char *at, uint32_t size, bool is_signed,
                                               bool big_endian)
{
    uint64_t bits = bytes_load(at, size, big_endian);

    return (struct tw_packed_field){
        .number = is_signed ? bytes_sign_extend(bits, size) : (int64_t)bits,
        .type = is_signed ? TW_TYPE_INT : TW_TYPE_UINT,
    };
}

__attribute__((noinline)) static void
fill_text_or_list(struct tw_packed_field *to, const struct planned_field *planned,
                  struct pack *pack, const struct page_layout *layout, const struct record *record)
{
    bool is_signed = field_has_signed_elements(planned->field);
    uint32_t size = planned->element_size;
    struct span bytes = span_of_string("");
    uint8_t count = 0;

    pack->is_unfit |= !field_locate(layout, record, planned->field, &bytes);
    if (planned->use == USE_TEXT) {
        *to = (struct tw_packed_field){.type = TW_TYPE_BYTES,
                                       .text = pack_add_text(pack, span_to_nul(bytes))};
        return;
    }
    for (; span_length(bytes) >= size && count < MAX_ITEMS; bytes.at += size)
        to[++count] = number_at(bytes.at, size, is_signed, layout->big_endian);
    *to = (struct tw_packed_field){.type = TW_TYPE_LIST, .item_count = count};
    pack->is_unfit |= span_length(bytes) >= size;
}

/* A label's key is the very name of its field. As in a message, the first label of a field counts.
 */
static inline uint16_t add_label(const struct emitter *emitter, const struct column *column)
{
    for (const struct emitter_label *label = emitter->labels;
         label < emitter->labels + emitter->label_count; label++) {
        if (label->key == column->name)
            return label->lasts ? pack_add_lasting_text(emitter->pack, label->text)
                                : pack_add_text(emitter->pack, label->text);
    }
    return 0;
}

bool packer_add(struct packer *packer, struct emitter *emitter, const struct page_layout *layout,
                const struct record *record, const struct trace_header *header)
{
    if (header->clock != TRACE_CLOCK_NS || header->pid < 0 || header->cpu < 0 ||
        record->size < packer->numbers_end)
        return false;

    struct pack *pack = emitter->pack;
    struct tw_packed_event *event = pack_open_event(pack, packer->most_fields);
    struct tw_packed_field *first = (struct tw_packed_field *)(event + 1), *next = first;

    if (packer->named_in != pack->number)
        add_names(packer, pack);
    event->time_ns = (int64_t)header->time;
    event->pid = header->pid;
    event->cpu = header->cpu;
    event->name = packer->name;
    event->comm = pack_add_lasting_text(pack, header->comm);
    event->flags = header->flags.at ? pack_add_text(pack, header->flags) : 0;
    event->instance = pack_add_lasting_text(pack, header->instance);
    for (const struct column *column = packer->columns, *end = column + packer->count; column < end;
         column++) {
        if (column->number_size)
            *next = number_at(record->data + column->offset, column->number_size, column->is_signed,
                              layout->big_endian);
        else
            fill_text_or_list(next, column->planned, pack, layout, record);
        next->key = column->key;
        next->label = add_label(emitter, column);
        next += 1 + next->item_count;
    }
    event->field_count = next - first;
    return pack_close_event(pack, event);
}
