#include "decode/touch_events.h"

#include "decode/item_fields.h"
#include "task_path.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/sysmacros.h>

_Static_assert(OUTPUT_BYTES == OUTPUT_KEPT, "the programs copy what an event can keep");

/* A record, taken apart. */
struct call {
    struct touch_facts facts;
    struct file_touch touch;
    struct item address;
    enum stream stream;
};

static void mounts_destroy(struct mounts *mounts)
{
    if (mounts)
        mounts_finish(mounts);
    free(mounts);
}

void touch_decoder_forget(struct touch_decoder *decoder, pid_t pid)
{
    mounts_destroy(tw_idmap_remove_ptr(&decoder->mounts, (uint32_t)pid));
}

void touch_decoder_finish(struct touch_decoder *decoder)
{
    struct mounts *mounts;

    for (size_t i = 0; i < TW_COUNT_OF(decoder->names); i++) {
        tw_buffer_finish(&decoder->names[i].name);
        tw_buffer_finish(&decoder->names[i].base);
        tw_buffer_finish(&decoder->names[i].real);
    }
    tw_buffer_finish(&decoder->root);
    for (size_t cursor = 0; (mounts = tw_idmap_next_ptr(&decoder->mounts, &cursor, NULL));)
        mounts_destroy(mounts);
    tw_idmap_finish(&decoder->mounts);
}

static const char *read_path(struct items *items, struct tw_buffer *buffer)
{
    struct item path = items_read_path(items, buffer);

    return path.state == ITEM_WHOLE ? path.data : NULL;
}

int touch_decoder_take_mounts(struct touch_decoder *decoder, struct items *items)
{
    struct mounts *mounts = calloc(1, sizeof *mounts);
    int error = mounts ? 0 : -ENOMEM;
    struct item item;
    pid_t pid;

    items_next(items, &item);
    item_read(&item, &pid, sizeof pid);
    touch_decoder_forget(decoder, pid);
    while (!error && items_next(items, &item)) {
        struct mount_facts facts;
        item_read(&item, &facts, sizeof facts);
        struct mount_entry entry = {facts.id, facts.parent_id,
                                    .device = makedev(facts.device >> 20, facts.device & 0xfffff)};
        const char *source = read_path(items, &decoder->root);
        error = mounts_add(mounts, entry, source, read_path(items, &decoder->names[0].base));
    }
    if (error || !mounts->list.count ||
        (error = tw_idmap_put_ptr(&decoder->mounts, (uint32_t)pid, mounts)))
        mounts_destroy(mounts);
    return error;
}

const struct mounts *touch_decoder_mounts(const struct touch_decoder *decoder, pid_t pid)
{
    return tw_idmap_get_ptr(&decoder->mounts, (uint32_t)pid);
}

static const char *read_name(const struct item *item, struct tw_buffer *buffer)
{
    tw_buffer_clear(buffer);
    tw_buffer_add(buffer, item->data, item->length);

    const char *name = tw_buffer_string(buffer);
    return item->state == ITEM_WHOLE && !buffer->failed ? name : NULL;
}

static void read_items(struct touch_decoder *decoder, struct touches *touches, struct items *items,
                       struct call *call)
{
    struct name_buffers *buffers = &decoder->names[0];
    struct file_name *name = &call->touch.path;
    bool has_name = false;
    struct item item;
    uint64_t skipped;

    while (items_next(items, &item)) {
        if (item.tag == ITEM_NAME && has_name) {
            name = &call->touch.to;
            buffers = &decoder->names[1];
        }
        switch (item.tag) {
        case ITEM_NAME:
            name->name = read_name(&item, &buffers->name);
            has_name = true;
            break;
        case ITEM_BASE:
            name->base = read_path(items, &buffers->base);
            break;
        case ITEM_REAL:
            name->real = read_path(items, &buffers->real);
            break;
        case ITEM_REAL_FOLDER:
            if (read_path(items, &buffers->real) && name->name)
                name->real = task_path_add_last(&buffers->real, name->name);
            break;
        case ITEM_ROOT:
            call->touch.root = read_path(items, &decoder->root);
            call->touch.mounts = touch_decoder_mounts(decoder, call->facts.pid);
            break;
        case ITEM_ADDRESS:
            call->address = item;
            break;
        case ITEM_TEXT:
            touches_output(touches, call->facts.pid, call->stream, item.data, item.length);
            break;
        case ITEM_SKIPPED:
            item_read(&item, &skipped, sizeof skipped);
            touches_output(touches, call->facts.pid, call->stream, NULL, skipped);
            break;
        default:
            break;
        }
    }
}

static void set_state(struct file_name *name, const struct file_state *state)
{
    static const enum file_presence presences[] = {[STATE_UNKNOWN] = FILE_UNKNOWN,
                                                   [STATE_ABSENT] = FILE_ABSENT,
                                                   [STATE_PRESENT] = FILE_PRESENT};

    name->before = presences[state->presence % TW_COUNT_OF(presences)];
    name->mtime_ns = state->mtime_ns;
    name->mode = state->mode;
}

/* Where the programs could not follow a symbolic link, this asks the file system, a moment late. */
static void resolve_late(struct touch_decoder *decoder, struct touches *touches, struct call *call,
                         struct file_name *name, bool follows)
{
    const struct file_touch *touch = &call->touch;

    if (name->real || !name->name)
        return;
    if (!touch->root)
        name->real = task_path_real(&decoder->names[name == &touch->to].real, name->base,
                                    name->name, follows);
    if (!name->real && !touch_call_probes(call->facts.kind) && call->facts.kind != TOUCH_CALL_LINK)
        touches_skipped(touches, touch->pid, touch->time_ns, TW_EVENT_FILE, "links",
                        "this program changed a file through a path whose symbolic links could "
                        "not be followed; the file may be elsewhere than its path says");
}

static void report_file(struct touch_decoder *decoder, struct touches *touches, struct call *call)
{
    static const struct mounts unknown_mounts;
    struct file_touch *touch = &call->touch;
    const struct touch_facts *facts = &call->facts;
    struct file_call file = {
        .kind = facts->kind,
        .flags = (int)facts->flags,
        .result = facts->result,
        .gave_first_name = facts->before[0].links == 1 && facts->flags,
    };

    set_state(&touch->path, &facts->before[0]);
    set_state(&touch->to, &facts->before[1]);
    touch->path.mount_id = facts->other_mount;
    if (facts->other_mount && !touch->mounts) /* as through /proc/PID/root */
        touch->mounts = &unknown_mounts;
    if (file.kind == TOUCH_CALL_OPEN_HANDLE)
        touch->path.name = NULL;
    if (touch_call_outcome(file.kind, file.result) == TOUCH_DONE && !touch_call_opens(file.kind)) {
        if (file.kind != TOUCH_CALL_SYMLINK)
            resolve_late(decoder, touches, call, &touch->path,
                         touch_call_follows(file.kind, facts->flags));
        resolve_late(decoder, touches, call, &touch->to, false);
    }
    touches_call(touches, &file, touch);
}

static void report_address(struct touches *touches, const struct call *call)
{
    union {
        struct sockaddr_storage any;
        struct sockaddr_in v4; /* IPv6 has its port in the same place */
    } address;
    uint32_t kind = call->facts.kind;
    struct network_touch touch = {
        .pid = call->facts.pid,
        .time_ns = (int64_t)call->facts.time_ns,
        .address = call->address.state == ITEM_WHOLE ? &address : NULL,
        .length = call->address.length,
        .type = (int)call->facts.flags,
        .result = call->facts.result,
        .root = call->touch.root,
        .cwd = call->touch.path.base,
        .outcome_follows = true,
    };

    item_read(&call->address, &address, sizeof address);
    if (kind == TOUCH_CALL_BIND && touch.result == 0 && address.any.ss_family != AF_UNIX)
        address.v4.sin_port = htons((uint16_t)call->facts.own_port);
    touches_network(touches,
                    kind == TOUCH_CALL_CONNECT ? NETWORK_CONNECT
                    : kind == TOUCH_CALL_BIND  ? NETWORK_BIND
                                               : NETWORK_SEND,
                    &touch);
}

pid_t touch_decoder_decode(struct touch_decoder *decoder, struct touches *touches,
                           struct items *items)
{
    struct call call = {0};

    /* The facts are complete last of all, and so they end the record. */
    items->end -= sizeof call.facts;
    memcpy(&call.facts, items->end, sizeof call.facts);
    items->end -= sizeof(struct item_head);
    call.touch.pid = call.facts.pid;
    call.touch.time_ns = (int64_t)call.facts.time_ns;
    if (call.facts.kind == TOUCH_CALL_WRITE)
        call.stream = touches_stream_of(touches, call.facts.pid, call.facts.fd,
                                        call.facts.flags & SAME_AS_1, call.facts.flags & SAME_AS_2);
    read_items(decoder, touches, items, &call);
    if (call.facts.kind <= TOUCH_CALL_LIST)
        report_file(decoder, touches, &call);
    else if (call.address.data)
        report_address(touches, &call);
    else if (call.facts.kind == TOUCH_CALL_DUP)
        touches_dup(touches, call.facts.pid, call.facts.fd, call.facts.result);
    else if (call.facts.kind == TOUCH_CALL_IO_URING)
        touches_io_uring(touches, call.facts.pid, call.touch.time_ns);
    return call.facts.pid;
}
