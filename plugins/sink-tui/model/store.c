/*
 * Rows are kept in blocks, each with string pools of its own. A string is then repeated once a
 * block, but evicting needs no reference counts: a block is freed with its last row. A full block's
 * pools are compressed. Drawing and searching for text unpack only that of the parts.
 */
#include "model/store.h"

#include "base/field.h"
#include "model/pack.h"
#include "screen/markup.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_ROWS 1024

struct touch {
    uint32_t markup;   /* in the block's touch_texts */
    uint32_t previous; /* of the same exec, from 1 */
    uint8_t group;
};

/* A program goes on touching files after its block is full, so those texts have a pool apart. */
struct block {
    struct pool parts;
    struct pool messages;
    struct tw_intern touch_texts;
    TW_ARRAY(struct touch) touches;
    struct row rows[BLOCK_ROWS];
};

int store_init(struct store *store, uint64_t limit)
{
    *store = (struct store){.limit = limit, .first = 1, .end = 1, .builder = tw_builder_create()};
    store->time_path = tw_path_create("time", NULL);
    store->cache = calloc(1, sizeof(*store->cache));
    return store->builder && store->time_path && store->cache ? 0 : -ENOMEM;
}

static void block_destroy(struct block *block, struct pool_cache *cache)
{
    pool_finish(&block->parts, cache);
    pool_finish(&block->messages, cache);
    tw_intern_finish(&block->touch_texts);
    TW_ARRAY_FINISH(&block->touches);
    free(block);
}

void store_finish(struct store *store)
{
    for (size_t i = 0; i < store->blocks.count; i++)
        block_destroy(store->blocks.items[i], store->cache);
    TW_ARRAY_FINISH(&store->blocks);
    free(store->cache);
    tw_idmap_finish(&store->latest);
    tw_idmap_finish(&store->origins);
    tw_path_destroy(store->time_path);
    tw_builder_destroy(store->builder);
    tw_buffer_finish(&store->scratch);
}

static struct block *block_of(const struct store *store, row_number number)
{
    return store->blocks.items[number / BLOCK_ROWS - store->first / BLOCK_ROWS];
}

static struct row *row_at(const struct store *store, row_number number)
{
    return &block_of(store, number)->rows[number % BLOCK_ROWS];
}

struct row *store_row(const struct store *store, row_number number)
{
    return number >= store->first && number < store->end ? row_at(store, number) : NULL;
}

row_number store_find_exec(const struct store *store, uint64_t id)
{
    row_number low = store->first, high = store->end;

    while (low < high) {
        row_number middle = low + (high - low) / 2;

        if (row_at(store, middle)->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == store->end || row_at(store, low)->id != id || row_at(store, low)->kind != ROW_EXEC)
        return 0;
    return low;
}

/* Makes two rows neighbours in a branch. Either may be 0, for that end of it. */
static void join(const struct store *store, struct branch *branch, row_number left,
                 row_number right)
{
    *(left ? &row_at(store, left)->next : &branch->first) = right;
    *(right ? &row_at(store, right)->previous : &branch->last) = left;
}

/* The oldest row is always a root, as a parent is older than its children. They take its place. */
static void evict_oldest(struct store *store)
{
    const struct row *row = row_at(store, store->first);
    uint64_t process = tw_idmap_key(row->source, row->pid);

    if (row->children.first) {
        join(store, &store->roots, row->previous, row->children.first);
        join(store, &store->roots, row->children.last, row->next);
    } else {
        join(store, &store->roots, row->previous, row->next);
    }
    if (tw_idmap_get(&store->latest, process) == store->first)
        tw_idmap_remove(&store->latest, process);
    if (++store->first % BLOCK_ROWS == 0) {
        block_destroy(store->blocks.items[0], store->cache);
        memmove(store->blocks.items, store->blocks.items + 1,
                --store->blocks.count * sizeof(struct block *));
    }
}

static int reserve_row(struct store *store)
{
    uint32_t count = store->blocks.count;
    struct block *block;

    if (store->end / BLOCK_ROWS - store->first / BLOCK_ROWS < count)
        return 0;
    block = calloc(1, sizeof(*block));
    if (!block || TW_ARRAY_ADD(&store->blocks, block) < 0) {
        free(block);
        return -ENOMEM;
    }
    if (count == 0)
        return 0;
    block = store->blocks.items[count - 1];
    return pool_compress(&block->parts) < 0 ? -ENOMEM : pool_compress(&block->messages);
}

/* Keeps markup as a list of its pieces' ids, since words repeat far more often than lines. */
static int keep_part(struct tw_intern *pool, const struct tw_buffer *markup, struct tw_buffer *ids,
                     uint32_t *part)
{
    if (markup->failed)
        return -ENOMEM;
    if (!markup->length)
        return 0;
    tw_buffer_clear(ids);
    for (size_t at = 0, length; at < markup->length; at += length) {
        uint32_t id;

        length = markup_piece_length(markup->data + at, markup->length - at);
        id = tw_intern_add(pool, markup->data + at, length);
        if (!id)
            return -ENOMEM;
        tw_buffer_add(ids, &id, sizeof(id));
    }
    *part = ids->failed ? 0 : tw_intern_add(pool, ids->data, ids->length);
    return *part ? 0 : -ENOMEM;
}

static enum row_kind kind_of(const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return ROW_EXEC;
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) ||
        tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_LOSS))
        return ROW_WARNING;
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_ERROR) ||
        tw_message_class(message) == TW_CLASS_FATAL)
        return ROW_ERROR;
    return ROW_OTHER;
}

/* Relates a new exec to its parent, and to the attempt before it in the same process. */
static int link_exec(struct store *store, struct row *row, const struct tw_message *message)
{
    const char *name = tw_word_basename(field_string(message, TW_FIELD_FILENAME));
    int64_t result = field_int(message, TW_FIELD_RESULT, RESULT_UNKNOWN);
    uint64_t process = tw_idmap_key(row->source, row->pid);
    struct row *before = store_row(store, tw_idmap_get(&store->latest, process));

    row->result = result <= 0 && result > INT32_MIN ? (int32_t)result : RESULT_UNKNOWN;
    row->name_hash = (uint32_t)tw_hash_bytes(name, strlen(name));
    row->link = tw_message_parent(message, &row->parent_id);
    if (row->link != TW_LINK_NONE)
        row->parent = store_find_exec(store, row->parent_id);
    if (row->parent && row->link == TW_LINK_BECOME && row->result == 0) {
        row_at(store, row->parent)->replaced = true;
        row_at(store, row->parent)->end_ns = row->time_ns;
    }
    if (before && tw_exec_search_goes_on(before->result) && before->name_hash == row->name_hash &&
        before->parent_id == row->parent_id) {
        before->is_miss = true;
        row->misses = before->misses + 1;
    }
    return row->pid == NO_PID ? 0 : tw_idmap_put(&store->latest, process, store->end);
}

static int read_time(void *time_ns, const struct tw_value *value, const char *label)
{
    (void)label;
    return tw_value_int(value, time_ns);
}

/* Only a delivered message knows when its trace began, which an expression's `time` counts from. */
static int keep_origin(struct store *store, const struct row *row, const struct tw_message *message)
{
    int64_t since_ns = 0;

    if (row->time_ns == NO_TIME || tw_idmap_get(&store->origins, row->source))
        return 0;
    tw_path_visit(store->time_path, message, read_time, &since_ns);
    return tw_idmap_put(&store->origins, row->source,
                        ~((uint64_t)row->time_ns - (uint64_t)since_ns));
}

int store_add(struct store *store, const struct tw_message *message,
              const struct tw_buffer parts[PART_COUNT])
{
    const struct row *newest = store_row(store, store->end - 1);
    struct branch *branch;
    struct block *block;
    struct row *row;
    int error = reserve_row(store);

    if (error)
        return error;
    block = block_of(store, store->end);
    row = row_at(store, store->end);
    *row = (struct row){
        .id = tw_message_id(message) || !newest ? tw_message_id(message) : newest->id,
        .time_ns = NO_TIME,
        .end_ns = NO_TIME,
        .user_ns = -1,
        .system_ns = -1,
        .peak_kb = -1,
        .message = pack_message(&block->messages.strings, message, &store->scratch),
        .source = tw_message_source(message),
        .pid = NO_PID,
        .kind = kind_of(message),
        .has_id = tw_message_id(message) != 0,
    };
    tw_message_time(message, &row->time_ns);
    tw_message_pid(message, &row->pid);
    error = row->message ? keep_origin(store, row, message) : -ENOMEM;
    for (enum part part = 0; part < PART_COUNT && !error; part++)
        error = keep_part(&block->parts.strings, &parts[part], &store->scratch, &row->parts[part]);
    if (!error && row->kind == ROW_EXEC)
        error = link_exec(store, row, message);
    if (error)
        return error;
    branch = row->parent ? &row_at(store, row->parent)->children : &store->roots;
    join(store, branch, branch->last, store->end);
    join(store, branch, store->end++, 0);
    if (store->limit && store->end - store->first > store->limit)
        evict_oldest(store);
    return 0;
}

int store_add_touch(struct store *store, row_number number, enum touch_group group,
                    const struct tw_buffer *markup)
{
    struct block *block = block_of(store, number);
    struct row *row = row_at(store, number);
    uint32_t text;

    if (group < TOUCH_STDERR && ++row->touch_count > TOUCH_LIMIT)
        return 0;
    text = markup->failed ? 0 : tw_intern_add(&block->touch_texts, markup->data, markup->length);
    if (!text || TW_ARRAY_ADD(&block->touches, (struct touch){text, row->last_touch, group}) < 0)
        return -ENOMEM;
    row->last_touch = block->touches.count;
    return 0;
}

uint32_t store_touches(const struct store *store, row_number number, enum touch_group group,
                       struct tw_buffer *out)
{
    const struct block *block = block_of(store, number);
    TW_ARRAY(uint32_t) texts = {0};
    uint32_t count;

    for (uint32_t at = row_at(store, number)->last_touch; at;
         at = block->touches.items[at - 1].previous) {
        if (block->touches.items[at - 1].group == group)
            out->failed |= TW_ARRAY_ADD(&texts, block->touches.items[at - 1].markup) < 0;
    }
    for (count = texts.count; texts.count > 0;)
        tw_buffer_add_string(out,
                             tw_intern_get(&block->touch_texts, texts.items[--texts.count], NULL));
    TW_ARRAY_FINISH(&texts);
    return count;
}

static void apply_exit(struct row *row, const struct tw_message *update)
{
    int64_t signal_number = field_int(update, TW_FIELD_SIGNAL, -1);
    int64_t exit_code = field_int(update, TW_FIELD_EXIT_CODE, -1);
    const struct tw_value *usage = tw_message_get(update, TW_FIELD_USAGE);

    row->state = signal_number > 0 ? PROCESS_KILLED
                 : exit_code >= 0  ? PROCESS_EXITED
                                   : PROCESS_ENDED;
    row->code = (int32_t)(signal_number > 0 ? signal_number : exit_code);
    if (!row->replaced)
        tw_message_time(update, &row->end_ns);
    tw_value_int(tw_value_get(usage, TW_FIELD_USER_NS), &row->user_ns);
    tw_value_int(tw_value_get(usage, TW_FIELD_SYSTEM_NS), &row->system_ns);
    tw_value_int(tw_value_get(usage, TW_FIELD_MAX_RSS_KB), &row->peak_kb);
}

void store_update(struct store *store, const struct tw_message *update)
{
    const char *kind = tw_message_kind(update);
    bool exited = strcmp(kind, TW_STATE_EXIT) == 0;
    size_t count;
    const uint64_t *ids = tw_message_ids(update, &count);
    int32_t pid;

    if (exited && tw_message_pid(update, &pid) == TW_OK)
        tw_idmap_remove(&store->latest, tw_idmap_key(tw_message_source(update), pid));
    for (size_t i = 0; i < count; i++) {
        struct row *row = store_row(store, store_find_exec(store, ids[i]));

        if (!row)
            continue;
        if (exited)
            apply_exit(row, update);
        else if (strcmp(kind, TW_STATE_BREAKPOINT_HIT) == 0)
            row->state = PROCESS_PAUSED;
        else if (strcmp(kind, TW_STATE_RESUMED) == 0)
            row->state = PROCESS_RUNNING;
        else if (strcmp(kind, TW_STATE_DETACHED) == 0)
            row->state = PROCESS_DETACHED;
    }
}

static void add_pieces(const struct store *store, row_number number, enum part part, size_t skip,
                       struct tw_buffer *out)
{
    struct pool *pool = &block_of(store, number)->parts;
    size_t size, length;
    const char *ids;
    uint32_t id;

    if (pool_load(pool, store->cache) < 0) {
        out->failed = true;
        return;
    }
    ids = pool_get(pool, row_at(store, number)->parts[part], &size);
    for (size_t at = 0; at < size; at += sizeof(id)) {
        const char *piece;

        memcpy(&id, ids + at, sizeof(id));
        piece = pool_get(pool, id, &length);
        tw_buffer_add(out, piece + skip, length - skip);
    }
}

void store_markup(const struct store *store, row_number number, enum part part,
                  struct tw_buffer *out)
{
    add_pieces(store, number, part, 0, out);
}

void store_text(const struct store *store, row_number number, enum part part, struct tw_buffer *out)
{
    add_pieces(store, number, part, MARKUP_TAG_SIZE, out);
}

static const struct tw_message *build_message(const struct store *store, row_number number,
                                              int64_t origin_ns)
{
    const struct row *row = store_row(store, number);
    struct tw_builder *builder = store->builder;

    if (!row || pool_load(&block_of(store, number)->messages, store->cache) < 0)
        return NULL;
    unpack_message(&block_of(store, number)->messages, row->message, builder);
    tw_build_recorded(builder, row->source, row->has_id ? row->id : 0);
    tw_build_parent(builder, row->link, row->parent_id);
    if (row->pid != NO_PID)
        tw_build_pid(builder, row->pid);
    if (row->time_ns != NO_TIME)
        tw_build_time(builder, (int64_t)((uint64_t)row->time_ns - (uint64_t)origin_ns));
    return tw_build_finish(builder);
}

const struct tw_message *store_message(const struct store *store, row_number number)
{
    return build_message(store, number, 0);
}

const struct tw_message *store_message_since_start(const struct store *store, row_number number)
{
    const struct row *row = store_row(store, number);

    return row ? build_message(store, number, (int64_t)~tw_idmap_get(&store->origins, row->source))
               : NULL;
}
