#include "decode/touch_events.h"

#include "decode/item_fields.h"
#include "lexical_path.h"

#include <fcntl.h>
#include <libgen.h>
#include <netinet/in.h>
#include <stdio.h>

_Static_assert(OUTPUT_BYTES == OUTPUT_KEPT, "the programs copy what an event can keep");

/* A record, taken apart. */
struct call {
    struct touch_facts facts;
    struct file_touch touch;
    struct item address;
    enum stream stream;
};

void touch_decoder_finish(struct touch_decoder *decoder)
{
    for (size_t i = 0; i < TW_COUNT_OF(decoder->names); i++) {
        tw_buffer_finish(&decoder->names[i].name);
        tw_buffer_finish(&decoder->names[i].base);
        tw_buffer_finish(&decoder->names[i].real);
    }
    tw_buffer_finish(&decoder->root);
    tw_buffer_finish(&decoder->scratch);
}

static const char *read_path(struct items *items, struct tw_buffer *buffer)
{
    struct item path = items_read_path(items, buffer);

    return path.state == ITEM_WHOLE ? path.data : NULL;
}

static const char *read_name(const struct item *item, struct tw_buffer *buffer)
{
    tw_buffer_clear(buffer);
    tw_buffer_add(buffer, item->data, item->length);

    const char *name = tw_buffer_string(buffer);
    return item->state == ITEM_WHOLE && !buffer->failed ? name : NULL;
}

/* Turns the real folder in `real` into the real path of a name in it. */
static const char *add_last_name(struct tw_buffer *real, const char *name)
{
    size_t end = strlen(name);

    while (end > 0 && name[end - 1] == '/')
        end--;
    const char *slash = memrchr(name, '/', end);
    size_t start = slash ? (size_t)(slash + 1 - name) : 0;
    if (real->length > 1)
        tw_buffer_add_char(real, '/');
    tw_buffer_add(real, name + start, end - start);

    const char *path = tw_buffer_string(real);
    return real->failed ? NULL : path;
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
                name->real = add_last_name(&buffers->real, name->name);
            break;
        case ITEM_ROOT:
            call->touch.root = read_path(items, &decoder->root);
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

/*
 * Where the programs could not follow a symbolic link, this asks the file system, a moment late.
 * The links of /proc would lead to tracewire's own files.
 */
static void resolve_late(struct touch_decoder *decoder, const struct file_touch *touch,
                         struct file_name *name, bool follows)
{
    struct tw_buffer *real = &decoder->names[name == &touch->to].real, *path = &decoder->scratch;
    char resolved[PATH_MAX];

    if (name->real || !name->name || touch->root ||
        !lexical_path(path, NULL, name->base, name->name) ||
        strncmp(path->data, "/proc/", 6) == 0 || strncmp(path->data, "/dev/", 5) == 0)
        return;
    tw_buffer_clear(path);
    tw_buffer_printf(path, "%s/%s", *name->name == '/' ? "" : name->base, name->name);
    tw_buffer_string(path);
    if (path->failed || !realpath(follows ? path->data : dirname(path->data), resolved))
        return;
    tw_buffer_clear(real);
    tw_buffer_add_string(real, resolved);
    name->real = follows ? tw_buffer_string(real) : add_last_name(real, name->name);
}

static void report_file(struct touch_decoder *decoder, struct touches *touches, struct call *call)
{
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
    if (file.kind == TOUCH_CALL_OPEN_HANDLE)
        touch->path.name = NULL;
    if (touch_call_outcome(file.kind, file.result) == TOUCH_DONE && !touch_call_opens(file.kind)) {
        if (file.kind != TOUCH_CALL_SYMLINK)
            resolve_late(decoder, touch, &touch->path, touch_call_follows(file.kind, facts->flags));
        resolve_late(decoder, touch, &touch->to, false);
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
        .address = &address,
        .length = call->address.length,
        .type = (int)call->facts.flags,
        .result = call->facts.result,
        .root = call->touch.root,
        .cwd = call->touch.path.base,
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
