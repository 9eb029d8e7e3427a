#include "programs/touches.h"

#include "trace/annotate.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>

/* The viewer shows each item as a row, so a longer list ends in a count of the rest. */
#define ITEM_LIMIT 1000

/* In the order in which they are shown. An op that is not here goes in the last. */
static const struct {
    const char *kind, *op, *name;
} lists[] = {
    {TW_EVENT_STDERR, NULL, "stderr"},
    {TW_EVENT_STDOUT, NULL, "stdout"},
    {TW_EVENT_NETWORK, NULL, "network"},
    {TW_EVENT_FILE, TW_OP_WRITE, "files_written"},
    {TW_EVENT_FILE, TW_OP_READ, "files_read"},
    {TW_EVENT_FILE, TW_OP_MISSING, "files_missing"},
    {TW_EVENT_FILE, TW_OP_DENIED, "files_denied"},
    {TW_EVENT_FILE, TW_OP_CONTENT, "files_content"},
    {TW_EVENT_FILE, NULL, "files_other"},
};

struct touches {
    struct tw_buffer items[TW_COUNT_OF(lists)]; /* escaped texts, each with a NUL after it */
    uint64_t counts[TW_COUNT_OF(lists)];
};

void touches_destroy(struct touches *touches)
{
    for (size_t i = 0; touches && i < TW_COUNT_OF(lists); i++)
        tw_buffer_finish(&touches->items[i]);
    free(touches);
}

static size_t find_list(const struct tw_message *event)
{
    const char *op = "";
    size_t i = 0;

    tw_value_bytes(tw_message_get(event, TW_FIELD_OP), &op, NULL);
    while (i + 1 < TW_COUNT_OF(lists) && (strcmp(lists[i].kind, tw_message_kind(event)) != 0 ||
                                          (lists[i].op && strcmp(lists[i].op, op) != 0)))
        i++;
    return i;
}

void touches_add(struct touches **touches, struct writer *writer, const struct tw_message *event)
{
    size_t list = find_list(event), cursor = 0;
    struct tw_buffer *items;

    if (!*touches && !(*touches = calloc(1, sizeof(**touches)))) {
        writer->failed = true;
        return;
    }
    items = &(*touches)->items[list];
    if (!tw_word_is_in(lists[list].kind, TW_EVENT_FILE " " TW_EVENT_NETWORK)) {
        /* The end of the output says most, and the backend has already bounded it. */
        while (tw_event_next_output_line(items, event, &cursor))
            tw_buffer_add_char(items, '\0');
    } else if ((*touches)->counts[list]++ < ITEM_LIMIT) {
        if (!lists[list].op)
            tw_buffer_printf(items, "%s ", tw_event_op(event).text);
        tw_event_describe_target(items, event);
        tw_buffer_add_char(items, '\0');
    }
    writer->failed |= items->failed;
}

void touches_annotate(const struct touches *touches, struct writer *writer)
{
    for (size_t i = 0; touches && i < TW_COUNT_OF(lists); i++) {
        uint64_t count = touches->counts[i];

        annotate_texts(writer, lists[i].name, &touches->items[i],
                       count > ITEM_LIMIT ? count - ITEM_LIMIT : 0);
    }
}
