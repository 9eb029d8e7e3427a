#include "binary/decode/packer.h"

#include <tracewire/sdk/base/words.h>

#include <stdlib.h>

/* A record with a longer list gets a message of its own. */
#define MAX_ITEMS 32

struct column {
    const struct planned_field *planned;
    uint16_t key; /* its place in the pack */
};

struct packer {
    const char *name;
    uint16_t name_place;
    uint64_t named_in; /* the number of the pack that has its name and keys */
    size_t most_fields;
    size_t count;
    struct column columns[];
};

static bool add_column(struct packer *packer, const struct planned_field *planned)
{
    packer->columns[packer->count++].planned = planned;
    packer->most_fields += planned->use == USE_NUMBERS ? 1 + MAX_ITEMS : 1;
    return packer->most_fields <= PACK_MAX_FIELDS &&
           (planned->use == USE_NUMBER || planned->use == USE_NUMBERS || planned->use == USE_TEXT);
}

struct packer *packer_create(const struct plan *plan)
{
    /* The tracers' events have more to them than their fields. */
    if (!plan->format || strcmp(plan->format->system, "ftrace") == 0)
        return NULL;

    struct packer *packer = calloc(1, sizeof(*packer) + plan->field_count * sizeof(struct column));
    if (!packer)
        return NULL;
    packer->name = plan->name;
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
    packer->name_place = pack_add_text(pack, span_of_string(packer->name));
    for (size_t i = 0; i < packer->count; i++) {
        struct column *column = &packer->columns[i];

        column->key = pack_add_text(pack, span_of_string(column->planned->field->name));
    }
    packer->named_in = pack->is_spoilt ? 0 : pack->number;
}

static inline uint16_t add_label(struct emitter *emitter, const char *key)
{
    for (size_t i = 0; i < emitter->label_count; i++) {
        if (emitter->labels[i].key == key || tw_word_is(emitter->labels[i].key, key))
            return pack_add_text(emitter->pack, emitter->labels[i].text);
    }
    return 0;
}

static inline struct tw_packed_field number_at(const char *at, uint32_t size, bool is_signed,
                                               const struct page_layout *layout)
{
    uint64_t bits = bytes_load(at, size, layout->big_endian);

    return (struct tw_packed_field){
        .number = is_signed ? bytes_sign_extend(bits, size) : (int64_t)bits,
        .type = is_signed ? TW_TYPE_INT : TW_TYPE_UINT,
    };
}

/* Returns how many it filled in, or 0 if the record cannot be packed. */
static inline size_t fill_field(struct tw_packed_field *to, const struct planned_field *planned,
                                struct pack *pack, const struct page_layout *layout,
                                const struct record *record)
{
    const struct format_field *field = planned->field;
    uint32_t size = planned->element_size;
    struct span bytes;

    if (!field_locate(layout, record, field, &bytes))
        return 0;
    if (planned->use == USE_NUMBER) {
        *to = number_at(bytes.at, field->size, field->is_signed, layout);
        return 1;
    }
    if (planned->use == USE_TEXT) {
        *to = (struct tw_packed_field){.type = TW_TYPE_BYTES,
                                       .text = pack_add_text(pack, span_to_nul(bytes))};
        return 1;
    }

    uint8_t count = 0;
    for (; span_length(bytes) >= size && count < MAX_ITEMS; bytes.at += size)
        to[++count] = number_at(bytes.at, size, field_has_signed_elements(field), layout);
    *to = (struct tw_packed_field){.type = TW_TYPE_LIST, .item_count = count};
    return span_length(bytes) < size ? 1 + count : 0;
}

bool packer_add(struct packer *packer, struct emitter *emitter, const struct page_layout *layout,
                const struct record *record, const struct trace_header *header)
{
    if (header->clock != TRACE_CLOCK_NS || header->pid < 0 || header->cpu < 0)
        return false;

    struct pack *pack = emitter->pack;
    struct tw_packed_event *event = pack_open_event(pack, packer->most_fields);
    struct tw_packed_field *first = (struct tw_packed_field *)(event + 1), *next = first;

    if (packer->named_in != pack->number)
        add_names(packer, pack);
    for (const struct column *column = packer->columns; column < packer->columns + packer->count;
         column++) {
        size_t filled = fill_field(next, column->planned, pack, layout, record);

        if (!filled)
            return false;
        next->key = column->key;
        next->label = add_label(emitter, column->planned->field->name);
        next += filled;
    }
    *event = (struct tw_packed_event){
        .time_ns = (int64_t)header->time,
        .pid = header->pid,
        .cpu = header->cpu,
        .name = packer->name_place,
        .comm = pack_add_text(pack, header->comm),
        .flags = pack_add_text(pack, header->flags),
        .instance = pack_add_text(pack, header->instance),
        .field_count = next - first,
    };
    return pack_close_event(pack, event);
}
