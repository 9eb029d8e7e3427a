/* Builds and sends what every reader yields: trace events, loss, and the exec facts in them. */
#ifndef FTRACE_EMIT_EMITTER_H
#define FTRACE_EMIT_EMITTER_H

#include "base/trace_header.h"
#include "emit/pack.h"
#include "format/format.h"
#include "syscall/syscalls.h"

#include <tracewire/plugin.h>

/* The function_graph exit's own field for rettime - calltime, which is all that text gives. */
#define FIELD_DURATION "duration_ns"

/* Why a probe has no string where its format has one. */
#define REASON_FAULT "the probe could not read it"

enum field_note { NOTE_SYMBOLIC, NOTE_UNKNOWN, NOTE_MISSING, NOTE_KINDS };

/* A field has at most one label, and a system call's number and result may add theirs. */
#define EMITTER_MAX_LABELS 132

struct exec_facts;

struct emitter {
    struct tw_host *host;
    struct tw_builder *builder; /* free for other messages between one event and the next */
    struct exec_facts *facts;
    struct pack *pack; /* NULL unless the sinks take packs */
    bool wants_events;
    struct {
        bool flags, context, system, notes[NOTE_KINDS];
    } omits; /* what no sink reads */
    const struct trace_header *header;
    int fact; /* what the open event is to exec_facts */
    size_t note_counts[NOTE_KINDS];
    const char *notes[NOTE_KINDS][FORMAT_MAX_FIELDS];
    struct syscalls syscalls;
    size_t label_count;
    struct emitter_label {
        const char *key;
        struct span text;
        bool lasts; /* as long as the emitter */
        char digits[24];
    } labels[EMITTER_MAX_LABELS];
};

/* From start or run. A reader beside a backend that reports execs wants no exec facts. */
int emitter_init(struct emitter *emitter, struct tw_host *host, bool with_exec_facts);

/* Sends the exec facts that were waiting on later events. Call it from run, after the last event.
 */
int emitter_drain(struct emitter *emitter);

/* Takes a zeroed emitter too. */
void emitter_finish(struct emitter *emitter);

/* Whether an event of that name must be sent whatever the filters say, as execs come from it. */
bool emitter_needs(const struct emitter *emitter, const char *name);

/* Takes from a header what it says of processes. Sending and skipping do this too. */
int emitter_learn_group(struct emitter *emitter, const struct trace_header *header);

/* Accounts for an event that no filter keeps, in place of sending it. Returns 0 or -ENOMEM. */
int emitter_skip(struct emitter *emitter, const struct trace_header *header);

/* Whether an event of that name is of any use. If not, a reader may leave it out. */
bool emitter_wants(const struct emitter *emitter, const char *name);

/*
 * Opens an event and its map of fields: add to that through `builder`. The system may be NULL. The
 * header, and each name that is noted, must last until the event is sent.
 */
void emitter_begin(struct emitter *emitter, const struct trace_header *header, const char *system,
                   const char *name);

/* Puts a field's name in one of the event's three lists. */
void emitter_note(struct emitter *emitter, enum field_note note, const char *name);

static inline void emitter_add_label(struct emitter *emitter, const char *key, struct span text,
                                     bool lasts)
{
    if (emitter->label_count < EMITTER_MAX_LABELS && text.at) {
        struct emitter_label *label = &emitter->labels[emitter->label_count++];

        label->key = key;
        label->text = text;
        label->lasts = lasts;
    }
}

/* Gives a field a label. The key and the text must last until the event is sent. */
static inline void emitter_label(struct emitter *emitter, const char *key, struct span text)
{
    emitter_add_label(emitter, key, text, false);
}

/* The label of a file's mode, such as "0644". Zero has none. */
void emitter_label_octal(struct emitter *emitter, const char *key, uint64_t number);

/* The label of a number that the kernel prints in hexadecimal, if it may be an address. */
void emitter_label_address(struct emitter *emitter, const char *key, uint64_t number);

/*
 * Labels one field with the call's name and another with its error, as far as they are certain.
 * Without a key there is no such label.
 */
static inline void emitter_label_syscall(struct emitter *emitter, const struct syscall *call,
                                         const char *number_key, const char *result_key)
{
    const char *error = call->is_exit && call->result < 0
                            ? abi_error_name(emitter->syscalls.possible, call->result)
                            : NULL;

    if (number_key)
        emitter_add_label(emitter, number_key, syscalls_name(&emitter->syscalls, call), true);
    if (error && result_key)
        emitter_add_label(emitter, result_key, span_of_string(error), true);
}

/* Adds the low `size` bytes of `bits` as an integer of that sign. */
void emitter_add_number(struct emitter *emitter, const char *key, uint64_t bits, uint32_t size,
                        bool is_signed);

/* Sends the open event, and any exec fact that it gives. Returns 0 or a negative errno. */
int emitter_send(struct emitter *emitter);

/* Sends a warning that does not mean that any record is missing, so reports stay complete. */
void emitter_advise(struct emitter *emitter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sends a loss. The count is -1 if it is unknown. Of `where`, the CPU and time count; may be NULL.
 */
int emitter_send_loss(struct emitter *emitter, int64_t count, const char *reason,
                      const struct trace_header *where);

#endif
