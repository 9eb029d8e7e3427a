#include "decode/assembler.h"

#include <errno.h>

/* A buffer that one huge exec grew beyond this is not kept for the next. */
#define KEPT_CAPACITY ((size_t)256 * 1024)

void assembler_finish(struct assembler *assembler)
{
    for (size_t i = 0; i < assembler->pending.count; i++)
        tw_buffer_finish(&assembler->pending.items[i]);
    TW_ARRAY_FINISH(&assembler->pending);
}

static struct tw_buffer *assembler_find(struct assembler *assembler, size_t writer)
{
    while (assembler->pending.count <= writer) {
        /* As failed, since this may be the middle of an exec whose start found no memory. */
        if (TW_ARRAY_ADD(&assembler->pending, (struct tw_buffer){.failed = true}) < 0)
            return NULL;
    }
    return &assembler->pending.items[writer];
}

int assembler_add(struct assembler *assembler, const void *record, size_t size, struct items *items)
{
    const struct chunk_head *head = record;
    struct tw_buffer *buffer = assembler_find(assembler, head->writer);
    if (!buffer)
        return head->is_last ? -ENOMEM : 0;

    if (head->is_first) {
        if (buffer->capacity > KEPT_CAPACITY)
            tw_buffer_finish(buffer);
        tw_buffer_clear(buffer);
    }
    tw_buffer_add(buffer, head + 1, size - sizeof *head);
    if (!head->is_last)
        return 0;
    if (buffer->failed)
        return -ENOMEM;
    *items = (struct items){buffer->data, buffer->data + buffer->length};
    return 1;
}

bool items_next(struct items *items, struct item *item)
{
    struct item_head head = {.state = ITEM_CONTINUES};
    char *start = NULL;
    size_t length = 0;

    while (head.state == ITEM_CONTINUES && (size_t)(items->end - items->next) >= sizeof head) {
        memcpy(&head, items->next, sizeof head);
        char *piece = items->next + sizeof head;
        if (head.length > items->end - piece)
            break;
        if (start)
            memmove(start + length, piece, head.length);
        else
            start = piece;
        length += head.length;
        items->next = piece + head.length;
    }
    if (!start || head.state == ITEM_CONTINUES) {
        items->next = items->end;
        *item = (struct item){ITEM_END, ITEM_FAULT, "", 0};
        return false;
    }
    *item = (struct item){head.tag, head.state, start, length};
    return true;
}

void item_read(const struct item *item, void *out, size_t size)
{
    memset(out, 0, size);
    memcpy(out, item->data, item->length < size ? item->length : size);
}
