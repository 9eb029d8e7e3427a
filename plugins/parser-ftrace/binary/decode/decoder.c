#include "binary/decode/decoder.h"

#include "base/bytes.h"
#include "binary/decode/fields.h"
#include "binary/decode/packer.h"
#include "binary/decode/skipper.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* The kernel's enum trace_flag_type. */
#define FLAG_IRQS_OFF        0x01U
#define FLAG_RESCHED_LAZY    0x02U
#define FLAG_RESCHED         0x04U
#define FLAG_HARDIRQ         0x08U
#define FLAG_SOFTIRQ         0x10U
#define FLAG_PREEMPT_RESCHED 0x20U
#define FLAG_NMI             0x40U
#define FLAG_BH_OFF          0x80U

int decoder_prepare(struct decoder *decoder)
{
    decoder->writer.emitter = &decoder->emitter;
    decoder->writer.layout = &decoder->layout;
    decoder->writer.addresses = &decoder->addresses;
    for (size_t i = 0; i < decoder->formats.all.count; i++) {
        if (common_fields_find(&decoder->common, decoder->formats.all.items[i]))
            return 0;
    }
    return -ENOENT;
}

void decoder_finish(struct decoder *decoder)
{
    size_t cursor = 0;

    for (struct plan *plan; (plan = tw_idmap_next_ptr(&decoder->plans, &cursor, NULL));) {
        skipper_destroy(plan->skipper);
        free(plan->packer);
        plan_destroy(plan);
    }
    tw_idmap_finish(&decoder->plans);
    addresses_finish(&decoder->addresses);
    tw_buffer_finish(&decoder->writer.scratch);
    label_cache_finish(&decoder->label_cache);
    tasks_finish(&decoder->tasks);
    format_set_finish(&decoder->formats);
    emitter_finish(&decoder->emitter);
}

bool decoder_knows(const struct decoder *decoder, const struct record *record)
{
    uint64_t type;

    return field_read_number(&decoder->layout, record, decoder->common.type, &type) &&
           format_set_find_id(&decoder->formats, type);
}

int32_t decoder_pid(const struct decoder *decoder, const struct record *record)
{
    uint64_t pid;

    if (!field_read_number(&decoder->layout, record, decoder->common.pid, &pid) || pid > INT32_MAX)
        return -1;
    return pid;
}

static void plan_mark_unread(struct plan *plan, const struct tw_host *host)
{
    for (size_t i = 0; i < plan->field_count; i++) {
        char path[128];

        snprintf(path, sizeof(path), TW_FIELD_FIELDS ".%s", plan->fields[i].field->name);
        plan->fields[i].is_unread = !tw_source_wants_field(host, path);
    }
}

static struct plan *plan_find_or_create(struct decoder *decoder, uint16_t type)
{
    struct plan *plan = tw_idmap_get_ptr(&decoder->plans, type);

    if (plan)
        return plan;
    const struct event_format *format = format_set_find_id(&decoder->formats, type);

    plan = plan_create(format, type, decoder->layout.long_size);
    if (!plan || tw_idmap_put_ptr(&decoder->plans, type, plan) < 0) {
        plan_destroy(plan);
        return NULL;
    }
    plan->wanted = emitter_wants(&decoder->emitter, plan->name);
    if (!emitter_needs(&decoder->emitter, plan->name))
        plan_mark_unread(plan, decoder->emitter.host);
    pack_send(decoder->emitter.pack);
    if (!format)
        tw_source_notice(decoder->emitter.host, TW_EVENT_WARNING, 0,
                         "no format file has the id %u: its events are named %s, and keep their "
                         "bytes in `data`",
                         type, plan->name);
    return plan;
}

static inline struct plan *plan_of(struct decoder *decoder, uint16_t type)
{
    struct plan **recent = &decoder->recent[type % RECENT_PLANS];

    if (!*recent || (*recent)->id != type)
        *recent = plan_find_or_create(decoder, type);
    return *recent;
}

static inline struct syscall syscall_read(const struct decoder *decoder,
                                          const struct format_field *number,
                                          const struct format_field *result,
                                          const struct record *record)
{
    struct syscall call = {.number = -1};
    uint64_t bits;

    if (field_read_number(&decoder->layout, record, number, &bits))
        call.number = bytes_sign_extend(bits, number->size);
    call.is_exit = field_read_number(&decoder->layout, record, result, &bits);
    if (call.is_exit)
        call.result = bytes_sign_extend(bits, result->size);
    return call;
}

void decoder_look_ahead(struct decoder *decoder, const struct record *record)
{
    uint64_t type;

    if (!field_read_number(&decoder->layout, record, decoder->common.type, &type))
        return;
    const struct event_format *format = format_set_find_id(&decoder->formats, type);

    if (format && strcmp(format->name, "sys_exit") == 0) {
        struct syscall call =
            syscall_read(decoder, format_find_field(format, span_of_string("id")),
                         format_find_field(format, span_of_string("ret")), record);

        syscalls_learn(&decoder->emitter.syscalls, &call);
    }
}

int decoder_hide(struct decoder *decoder, const struct event_format *format)
{
    struct plan *plan = plan_of(decoder, format->id);

    if (!plan)
        return -ENOMEM;
    plan->wanted = false;
    return 0;
}

/* The column that the kernel would print. */
static void flags_print(char text[FLAGS_WIDTH], unsigned flags, unsigned preempt_count)
{
    static const char depths[] = ".123456789abcdef";
    bool hard = flags & FLAG_HARDIRQ;

    text[0] = ".dbD"[!!(flags & FLAG_IRQS_OFF) + 2 * !!(flags & FLAG_BH_OFF)];
    text[1] = ".nlbpNLB"[!!(flags & FLAG_RESCHED) + 2 * !!(flags & FLAG_RESCHED_LAZY) +
                         4 * !!(flags & FLAG_PREEMPT_RESCHED)];
    text[2] = flags & FLAG_NMI ? "zZ"[hard] : ".hsH"[hard + 2 * !!(flags & FLAG_SOFTIRQ)];
    text[3] = depths[preempt_count & 0xf];
    text[4] = depths[preempt_count >> 4 & 0xf];
}

static int tasks_update(struct decoder *decoder, const struct plan *plan,
                        const struct record *record, const struct trace_header *header)
{
    const struct page_layout *layout = &decoder->layout;
    bool is_new = plan->role == ROLE_NEW_TASK;
    struct span comm;
    uint64_t pid = header->pid; /* some kernels leave it out of task_rename */
    uint64_t clone_flags;
    int32_t tgid = -1;

    pack_send(decoder->emitter.pack); /* it shares the comms */
    field_read_number(layout, record, plan_find(plan, "pid"), &pid);
    if (pid > INT32_MAX ||
        !field_read_text(layout, record, plan_find(plan, is_new ? "comm" : "newcomm"), &comm))
        return 0;
    if (is_new && field_read_number(layout, record, plan_find(plan, "clone_flags"), &clone_flags))
        tgid = clone_flags & CLONE_THREAD ? header->tgid : (int32_t)pid;
    if (is_new && syscalls_follow_fork(&decoder->emitter.syscalls, header->pid, (int32_t)pid) < 0)
        return -ENOMEM;
    return tasks_set(&decoder->tasks, pid, comm, tgid);
}

static inline int event_label(struct decoder *decoder, const struct plan *plan,
                              const struct record *record, const struct syscall *call)
{
    int error = plan->labels ? labels_add(plan->labels, &decoder->label_cache, &decoder->layout,
                                          record, &decoder->emitter)
                             : 0;

    if (plan->role == ROLE_SYSCALL)
        emitter_label_syscall(&decoder->emitter, call,
                              plan->call_number ? plan->call_number->name : NULL,
                              plan->call_result ? plan->call_result->name : NULL);
    return error;
}

static inline struct span flags_read(struct decoder *decoder, const struct record *record)
{
    uint64_t flags;
    uint64_t preempt_count;

    if (!field_read_number(&decoder->layout, record, decoder->common.flags, &flags) ||
        !field_read_number(&decoder->layout, record, decoder->common.preempt_count, &preempt_count))
        return (struct span){0};
    flags_print(decoder->flags, flags, preempt_count);
    return span_of(decoder->flags, FLAGS_WIDTH);
}

/* Returns 1, 0 if the record needs a message of its own, or a negative errno. */
static int event_pack(struct decoder *decoder, const struct plan *plan, const struct record *record,
                      struct trace_header *header, const struct syscall *call)
{
    struct emitter *emitter = &decoder->emitter;
    int error = header->tgid >= 0 ? emitter_learn_group(emitter, header) : 0;

    emitter->label_count = 0;
    if (error == 0)
        error = event_label(decoder, plan, record, call);
    if (!emitter->omits.flags)
        header->flags = flags_read(decoder, record);
    return error < 0 ? error : packer_add(plan->packer, emitter, &decoder->layout, record, header);
}

/* Kept out of line, so that a record that is skipped does not pay for its large frame. */
__attribute__((noinline)) static int event_send(struct decoder *decoder, const struct plan *plan,
                                                const struct record *record,
                                                struct trace_header *header,
                                                const struct syscall *call)
{
    header->flags = flags_read(decoder, record);
    emitter_begin(&decoder->emitter, header, plan->format ? plan->format->system : NULL,
                  plan->name);
    int error = fields_add(&decoder->writer, plan, record);

    if (error == 0)
        error = event_label(decoder, plan, record, call);
    return error < 0 ? error : emitter_send(&decoder->emitter);
}

/* The first record of each format is always sent, as tw_preview asks. */
static int event_send_or_skip(struct decoder *decoder, struct plan *plan,
                              const struct record *record, struct trace_header *header,
                              const struct syscall *call)
{
    int packed = plan->packer ? event_pack(decoder, plan, record, header, call) : 0;

    if (packed != 0)
        return packed < 0 ? packed : 0;
    if (plan->skipper && skipper_skips(plan->skipper, &decoder->layout, record, header))
        return emitter_skip(&decoder->emitter, header);
    if (!plan->was_sent && !emitter_needs(&decoder->emitter, plan->name)) {
        plan->skipper = skipper_create(decoder->emitter.host, plan);
        plan->packer = decoder->emitter.pack ? packer_create(plan) : NULL;
    }
    plan->was_sent = true;
    return event_send(decoder, plan, record, header, call);
}

int decoder_send(struct decoder *decoder, const struct record *record, struct trace_header *header)
{
    const struct common_fields *common = &decoder->common;
    bool big_endian = decoder->layout.big_endian;

    if (!common->size || record->size < common->size)
        return -EBADMSG;
    struct plan *plan = plan_of(
        decoder, bytes_load(record->data + common->type->offset, sizeof(uint16_t), big_endian));
    if (!plan)
        return -ENOMEM;

    uint32_t pid = bytes_load32(record->data + common->pid->offset, big_endian);
    header->pid = pid <= INT32_MAX ? (int32_t)pid : -1;
    const char *earlier = decoder->addresses.last_boot.instance;

    /* The names of tasks are those of the current boot too. */
    decoder->addresses.in_last_boot = earlier && span_is(header->instance, earlier);
    if (!decoder->addresses.in_last_boot || header->pid == 0)
        tasks_describe(&decoder->tasks, header);
    struct syscall call = syscall_read(decoder, plan->call_number, plan->call_result, record);

    call.pid = header->pid;
    int error = plan->call_number ? syscalls_follow(&decoder->emitter.syscalls, &call) : 0;

    if (error == 0 && plan->wanted)
        error = event_send_or_skip(decoder, plan, record, header, &call);
    if (error == 0 && decoder->tracks_tasks &&
        (plan->role == ROLE_NEW_TASK || plan->role == ROLE_RENAME))
        error = tasks_update(decoder, plan, record, header);
    return error;
}
