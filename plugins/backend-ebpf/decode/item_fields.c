#include "decode/item_fields.h"

#include <inttypes.h>
#include <linux/magic.h>

#ifndef PID_FS_MAGIC
#define PID_FS_MAGIC 0x50494446
#endif

static const char *state_reason(enum item_state state)
{
    return state == ITEM_CUT ? "E2BIG" : "EFAULT";
}

void item_build_mark(struct tw_builder *builder, enum item_state state)
{
    if (state != ITEM_WHOLE)
        tw_build_mark(builder, TW_PARTIAL, state_reason(state));
}

void item_build_string(struct tw_builder *builder, const char *key, const struct item *item)
{
    if (item->state != ITEM_WHOLE && item->length == 0) {
        tw_build_error(builder, key, state_reason(item->state));
        return;
    }
    tw_build_bytes(builder, key, item->data, item->length);
    item_build_mark(builder, item->state);
}

void items_build_vector(struct tw_builder *builder, const char *key, struct items *items)
{
    struct item item;

    items_next(items, &item);
    if (item.tag == ITEM_END && item.state != ITEM_WHOLE) {
        tw_build_error(builder, key, state_reason(item.state));
        return;
    }
    tw_build_list(builder, key);
    for (; item.tag == ITEM_STRING; items_next(items, &item))
        item_build_string(builder, NULL, &item);
    tw_build_close(builder);
    item_build_mark(builder, item.state);
}

static void bytes_reverse(char *bytes, size_t length)
{
    for (size_t i = 0; i < length / 2; i++) {
        char byte = bytes[i];
        bytes[i] = bytes[length - 1 - i];
        bytes[length - 1 - i] = byte;
    }
}

/* Each of these file systems spells its own names, in its d_dname function. */
static void pseudo_spell(struct tw_buffer *path, const struct item *name, const struct item *end)
{
    struct pseudo_facts facts;
    item_read(end, &facts, sizeof facts);
    uint64_t inode = facts.inode;
    int length = (int)name->length;

    tw_buffer_clear(path);
    if (facts.magic == PIPEFS_MAGIC)
        tw_buffer_printf(path, "pipe:[%" PRIu64 "]", inode);
    else if (facts.magic == SOCKFS_MAGIC)
        tw_buffer_printf(path, "socket:[%" PRIu64 "]", inode);
    else if (facts.magic == NSFS_MAGIC)
        tw_buffer_printf(path, "%.*s:[%" PRIu64 "]", length, name->data, inode);
    else if (facts.magic == PID_FS_MAGIC)
        tw_buffer_add_string(path, "anon_inode:[pidfd]");
    else if (facts.magic == ANON_INODE_FS_MAGIC)
        tw_buffer_printf(path, "anon_inode:%.*s", length, name->data);
    else if (facts.magic == DMA_BUF_MAGIC)
        tw_buffer_printf(path, "/%.*s:", length, name->data);
    else
        tw_buffer_printf(path, "/%.*s (deleted)", length, name->data);
}

struct item items_read_path(struct items *items, struct tw_buffer *path)
{
    struct item item;
    struct item name = {.data = ""};
    enum item_state state = ITEM_WHOLE;

    /* Names come leaf first. Each is added backwards, and the whole is then turned round. */
    tw_buffer_clear(path);
    while (items_next(items, &item) && item.tag == ITEM_STRING) {
        name = item;
        tw_buffer_add(path, name.data, name.length);
        if (!path->failed && name.length > 0)
            bytes_reverse(path->data + path->length - name.length, name.length);
        tw_buffer_add_char(path, '/');
        if (name.state != ITEM_WHOLE)
            state = name.state;
    }
    bytes_reverse(path->data, path->length);
    if (item.state != ITEM_WHOLE)
        state = item.state;
    else if (path->length == 0)
        tw_buffer_add_char(path, '/');
    if (item.tag == ITEM_END_DELETED)
        tw_buffer_add_string(path, " (deleted)");
    else if (item.tag == ITEM_END_PSEUDO)
        pseudo_spell(path, &name, &item);

    const char *text = tw_buffer_string(path);
    if (path->failed)
        return (struct item){ITEM_STRING, ITEM_CUT, "", 0};
    return (struct item){ITEM_STRING, state, text, path->length};
}

bool item_take_string(struct item *strings, struct item *first)
{
    if (strings->length == 0)
        return false;

    size_t length = strnlen(strings->data, strings->length);
    bool is_whole = length < strings->length;
    *first = (struct item){ITEM_STRING, is_whole ? ITEM_WHOLE : ITEM_FAULT, strings->data, length};
    strings->data += length + is_whole;
    strings->length -= length + is_whole;
    return true;
}

void item_build_strings(struct tw_builder *builder, struct item strings)
{
    struct item string;

    while (item_take_string(&strings, &string))
        item_build_string(builder, NULL, &string);
}
