#include "hashes/hashes.h"

#include "hashes/kept.h"
#include "hashes/outbox.h"
#include "hashes/written.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/clock.h>

/* Hashing a larger log after each program that inherits it would take quadratic time. */
#define LARGEST_SHARED_FILE (256 << 10)

/* Of a file from before the trace that is about to go. Removing a tree should stay quick. */
#define LARGEST_PREVIOUS_FILE (256 << 20)

#define PREVIOUS_LIMIT 1024

/* How much earlier than the trace's clock a file system may date a change. */
#define TIME_SLACK_NS (3 * TW_SECOND)

#define CHANGED      "the file changed before it could be hashed"
#define OUT_OF_REACH "the file is on a mount that tracewire does not have"

/* What a file held at an event, as far as can be told. */
struct finding {
    struct file_hash hash;
    bool is_regular;
    bool needs_confirming; /* by the absence of a later write; see outbox.h */
};

struct hashes {
    struct tw_host *host;
    struct tw_builder *builder;
    enum hashes_timing timing;
    struct hasher hasher;
    struct kept kept;
    struct outbox outbox;
    struct written written;
    struct tw_idmap previous; /* by file: the finding of hashes_before_replace */
    bool has_fuse_server;     /* it would wait for us while we wait for it */
    bool has_warned;
};

/* The fields of a file event that matter here. Texts are "" if they are not known. */
struct file_event {
    struct tw_message *message;
    const char *op, *path, *real, *type;
    int32_t pid;
    int64_t time_ns, mtime_ns;
    bool has_mtime;
    bool is_out_of_reach; /* it is on a mount that we do not have, so `real` is another file */
};

int hashes_create(struct tw_host *host, enum hashes_timing timing, struct hashes **result)
{
    const char *folder = tw_host_option_string(host, HASHES_OPTION_KEEP);
    struct hashes *hashes = *result = calloc(1, sizeof(*hashes));
    int error;

    if (hashes)
        *hashes = (struct hashes){host, tw_builder_create(), timing, .kept.folder = -1,
                                  .outbox.host = host};
    if (!hashes || !hashes->builder)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    if (hasher_init(&hashes->hasher) < 0)
        return tw_host_fail(host, -ENOENT, "hashes need %s, which could not be loaded",
                            DIGEST_LIBRARY);
    if (folder && (error = kept_init(&hashes->kept, folder,
                                     tw_host_option_int(host, "keep-content-limit"))) < 0)
        return tw_host_fail(host, error, "cannot keep contents in %s: %s", folder,
                            strerror(-error));
    return 0;
}

static void forget_previous(struct hashes *hashes)
{
    struct finding *finding;

    for (size_t cursor = 0; (finding = tw_idmap_next_ptr(&hashes->previous, &cursor, NULL));)
        free(finding);
    tw_idmap_finish(&hashes->previous);
}

void hashes_destroy(struct hashes *hashes)
{
    if (!hashes)
        return;
    forget_previous(hashes);
    written_finish(&hashes->written);
    outbox_finish(&hashes->outbox);
    kept_finish(&hashes->kept);
    hasher_finish(&hashes->hasher);
    tw_builder_destroy(hashes->builder);
    free(hashes);
}

static struct finding failure(const char *reason)
{
    return (struct finding){.hash.error = reason, .is_regular = true};
}

/* Fills in `status`. A finding of a regular file without an error can go on to hash_at. */
static struct finding look_at(const struct hashes *hashes, const char *real, struct stat *status)
{
    if (hashes->has_fuse_server && hashes->timing == HASHES_IN_STEP)
        return failure("nothing is hashed while a FUSE server is traced");
    if (stat(real, status) < 0)
        return failure("the file was gone, or out of reach, before it could be hashed");
    return (struct finding){.is_regular = S_ISREG(status->st_mode)};
}

static struct finding hash_at(struct hashes *hashes, const char *real, const struct stat *status,
                              int64_t time_ns)
{
    int64_t wall_ns = tw_clock_wall_offset() + time_ns;
    bool is_behind = hashes->timing == HASHES_BEHIND;
    bool is_doubtful = is_behind && file_times_may_hide_change(status, wall_ns);

    if (is_behind && tw_clock_from_timespec(status->st_ctim) > wall_ns)
        return failure(CHANGED);
    /* An open empties a file before its event is there to say so. */
    if (is_doubtful && status->st_size == 0)
        return failure("the file was empty, and may just have been opened again");
    return (struct finding){hasher_hash(&hashes->hasher, real, status), true, is_doubtful};
}

static void build_hash(struct tw_builder *builder, const char *key, const struct file_hash *hash)
{
    if (hash->error)
        tw_build_error(builder, key, hash->error);
    else
        tw_build_string(builder, key, hash->text);
}

static struct tw_message *with_hash(struct hashes *hashes, const struct tw_message *message,
                                    const char *key, const struct file_hash *hash)
{
    tw_build_begin_from(hashes->builder, message);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field))
        tw_build_copy(hashes->builder, tw_value_key(field, NULL), field);
    build_hash(hashes->builder, key, hash);
    return tw_build_finish(hashes->builder);
}

static void keep(struct hashes *hashes, const char *real, const struct stat *status,
                 const struct file_hash *hash)
{
    int error = hashes->kept.folder < 0 || hash->error
                    ? 0
                    : kept_add(&hashes->kept, &hashes->hasher, real, status, hash);

    if (error == 0 || hashes->has_warned)
        return;
    hashes->has_warned = true;
    tw_build_begin(hashes->builder, TW_CLASS_EVENT, TW_EVENT_WARNING);
    tw_build_time(hashes->builder, tw_clock_now());
    tw_build_string(hashes->builder, TW_FIELD_MESSAGE,
                    error == -EFBIG ? "some contents are not kept, because of --keep-content-limit"
                                    : "some contents are not kept, as they could not be copied");
    outbox_send(&hashes->outbox, tw_build_finish(hashes->builder));
}

static struct tw_message *build_content(struct hashes *hashes, const struct written_file *file,
                                        int64_t time_ns, const struct file_hash *hash)
{
    struct tw_builder *builder = hashes->builder;

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_FILE);
    tw_build_time(builder, time_ns);
    tw_build_pid(builder, file->pid);
    tw_build_int(builder, TW_FIELD_BY, 0);
    tw_build_string(builder, TW_FIELD_OP, TW_OP_CONTENT);
    tw_build_string(builder, TW_FIELD_PATH, file->path);
    if (strcmp(file->path, file->real) != 0)
        tw_build_string(builder, TW_FIELD_REAL, file->real);
    build_hash(builder, TW_FIELD_SHA256, hash);
    if (hash->error)
        tw_build_error(builder, TW_FIELD_SIZE, hash->error);
    else
        tw_build_int(builder, TW_FIELD_SIZE, hash->size);
    return tw_build_finish(builder);
}

/* This ends the life of `file`. */
static void send_content(struct hashes *hashes, struct written_file *file, int64_t time_ns,
                         struct finding finding)
{
    struct held_message held = {.file = written_key(file->real)};

    if (finding.is_regular)
        held.message = build_content(hashes, file, time_ns, &finding.hash);
    if (finding.needs_confirming) {
        held.if_changed =
            build_content(hashes, file, time_ns, &(struct file_hash){.error = CHANGED});
        outbox_hold(&hashes->outbox, held);
    } else if (finding.is_regular) {
        outbox_send(&hashes->outbox, held.message);
    }
    written_remove(&hashes->written, file);
}

static struct finding find_content(struct hashes *hashes, const struct written_file *file,
                                   int64_t time_ns)
{
    struct stat status;
    struct finding finding =
        file->is_out_of_reach ? failure(OUT_OF_REACH) : look_at(hashes, file->real, &status);

    if (finding.hash.error || !finding.is_regular)
        return finding;
    if (file->is_shared && status.st_size > LARGEST_SHARED_FILE)
        return failure("a log that programs share is hashed only for the one that opened it");
    /* The program may see other mounts than we do. */
    if (tw_clock_from_timespec(status.st_mtim) != file->mtime_ns &&
        tw_clock_from_timespec(status.st_ctim) <
            tw_clock_wall_offset() + file->time_ns - TIME_SLACK_NS)
        return failure(OUT_OF_REACH);
    finding = hash_at(hashes, file->real, &status, time_ns);
    /* Whoever opened it may have written on, and that gives no event. */
    if (finding.needs_confirming && file->is_inherited && file->next_writer)
        return failure("another program still had the file open");
    if (!file->is_shared)
        keep(hashes, file->real, &status, &finding.hash);
    return finding;
}

void hashes_exit(struct hashes *hashes, pid_t pid, int64_t time_ns)
{
    for (struct written_file *file; (file = written_first_of(&hashes->written, pid));)
        send_content(hashes, file, time_ns, find_content(hashes, file, time_ns));
}

void hashes_caught_up(struct hashes *hashes, bool is_current)
{
    outbox_flush(&hashes->outbox, is_current);
}

void hashes_flush(struct hashes *hashes, int64_t time_ns)
{
    outbox_flush(&hashes->outbox, false);
    for (struct written_file *file; (file = written_any(&hashes->written));)
        send_content(hashes, file, time_ns, failure("the program was still running"));
}

void hashes_before_replace(struct hashes *hashes, const char *real)
{
    const struct written_file *file = written_first_at(&hashes->written, real);
    struct finding *finding = malloc(sizeof(*finding));
    struct stat status;

    if (hashes->previous.count >= PREVIOUS_LIMIT) /* those of calls that failed */
        forget_previous(hashes);
    free(tw_idmap_remove_ptr(&hashes->previous, written_key(real)));
    if (!finding)
        return;
    *finding = file ? find_content(hashes, file, tw_clock_now()) : look_at(hashes, real, &status);
    if (!file && finding->is_regular && !finding->hash.error)
        *finding = status.st_size <= LARGEST_PREVIOUS_FILE
                       ? hash_at(hashes, real, &status, tw_clock_now())
                       : failure("the file is larger than 256 MiB");
    if (tw_idmap_put_ptr(&hashes->previous, written_key(real), finding) < 0)
        free(finding);
}

/* The event ended what was at `real`. Reports that, or else adds its hash to the event. */
static void take_replacement(struct hashes *hashes, struct file_event *event, const char *real)
{
    struct finding *previous = tw_idmap_remove_ptr(&hashes->previous, written_key(real));
    struct written_file *file = written_first_at(&hashes->written, real);

    if (previous && previous->is_regular && !file) {
        struct tw_message *plain = event->message;

        event->message = with_hash(hashes, plain, TW_FIELD_PREVIOUS_SHA256, &previous->hash);
        tw_message_unref(plain);
    }
    for (; file; file = written_first_at(&hashes->written, real))
        send_content(hashes, file, event->time_ns, previous ? *previous : failure(CHANGED));
    free(previous);
}

static const char *text_of(const struct tw_value *map, const char *key, const char *otherwise)
{
    const char *text;

    return tw_value_bytes(tw_value_get(map, key), &text, NULL) == TW_OK ? text : otherwise;
}

static int send_read(struct hashes *hashes, const struct file_event *event,
                     const struct stat *opened)
{
    struct stat status;
    struct finding finding =
        event->is_out_of_reach ? failure(OUT_OF_REACH) : look_at(hashes, event->real, &status);

    if (!finding.is_regular)
        return outbox_send(&hashes->outbox, event->message);
    if (!finding.hash.error)
        finding = event->has_mtime && tw_clock_from_timespec(status.st_mtim) == event->mtime_ns &&
                          (!opened || file_is_same_version(opened, &status))
                      ? hash_at(hashes, event->real, &status, event->time_ns)
                      : failure(CHANGED);

    struct held_message held = {with_hash(hashes, event->message, TW_FIELD_SHA256, &finding.hash),
                                .file = written_key(event->real)};
    if (finding.needs_confirming)
        held.if_changed = with_hash(hashes, event->message, TW_FIELD_SHA256,
                                    &(struct file_hash){.error = CHANGED});
    tw_message_unref(event->message);
    return held.if_changed ? outbox_hold(&hashes->outbox, held)
                           : outbox_send(&hashes->outbox, held.message);
}

static void add_written(struct hashes *hashes, const struct file_event *event, const char *path,
                        const char *real)
{
    struct written_file file = {
        .pid = event->pid,
        .is_inherited = tw_message_get(event->message, TW_FIELD_FD) != NULL,
        .is_out_of_reach = event->is_out_of_reach,
        .time_ns = event->time_ns,
        .mtime_ns = event->mtime_ns,
        .path = (char *)path,
        .real = (char *)real,
    };
    struct stat status;

    /* From behind, what is in the file may be this program's own, but the opener will report it. */
    file.is_shared =
        file.is_inherited &&
        (hashes->timing == HASHES_IN_STEP || written_first_at(&hashes->written, real)) &&
        !look_at(hashes, real, &status).hash.error && status.st_size > 0;
    if (written_add(&hashes->written, file) < 0)
        outbox_send(&hashes->outbox, NULL);
}

static void take_write(struct hashes *hashes, struct file_event *event)
{
    outbox_note_change(&hashes->outbox, written_key(event->real));
    if (!tw_message_get(event->message, TW_FIELD_FD) &&
        !tw_message_get(event->message, TW_FIELD_IN_PLACE))
        take_replacement(hashes, event, event->real);
    if (event->message)
        add_written(hashes, event, event->path, event->real);
}

/* For a rename and a link, which both give a file a new name. */
static void take_new_name(struct hashes *hashes, struct file_event *event, bool is_rename)
{
    const struct tw_value *fields = tw_message_fields(event->message);
    const char *to = text_of(fields, TW_FIELD_TO, ""),
               *real = text_of(fields, TW_FIELD_TO_REAL, to);
    bool is_exchange = tw_value_get(fields, TW_FIELD_EXCHANGE);

    outbox_note_change(&hashes->outbox, written_key(real));
    if (!is_rename || !*to || strcmp(real, event->real) == 0)
        return;
    take_replacement(hashes, event, real);
    if (is_exchange) {
        outbox_note_change(&hashes->outbox, written_key(event->real));
        take_replacement(hashes, event, event->real);
    } else if (written_rename(&hashes->written, event->real, real,
                              strcmp(event->type, "directory") == 0) < 0) {
        outbox_send(&hashes->outbox, NULL);
    }
    /* The file has most likely been missed under its old name. */
    if (hashes->timing == HASHES_BEHIND && !*event->type && event->message)
        add_written(hashes, event, to, real);
}

int hashes_send_file(struct hashes *hashes, struct tw_message *message, const struct stat *opened)
{
    if (!message)
        return outbox_send(&hashes->outbox, NULL);

    const struct tw_value *fields = tw_message_fields(message);
    struct file_event event = {message, text_of(fields, TW_FIELD_OP, ""),
                               text_of(fields, TW_FIELD_PATH, ""),
                               .type = text_of(fields, TW_FIELD_FILE_TYPE, "")};
    bool is_rename = strcmp(event.op, TW_OP_RENAME) == 0;

    event.real = text_of(fields, TW_FIELD_REAL, event.path);
    event.is_out_of_reach = tw_value_state(tw_value_get(fields, TW_FIELD_REAL)) == TW_ERROR;
    event.has_mtime =
        tw_value_int(tw_value_get(fields, TW_FIELD_MTIME_NS), &event.mtime_ns) == TW_OK;
    tw_message_pid(message, &event.pid);
    tw_message_time(message, &event.time_ns);
    hashes->has_fuse_server |= strcmp(event.real, "/dev/fuse") == 0 && *event.type;
    if (!*event.type && *event.real && strcmp(event.op, TW_OP_READ) == 0)
        return send_read(hashes, &event, opened);

    /* The event's texts must outlive a copy that takes its place. */
    tw_message_ref(message);
    if (is_rename || strcmp(event.op, TW_OP_LINK) == 0)
        take_new_name(hashes, &event, is_rename);
    else if (!*event.type && *event.real && strcmp(event.op, TW_OP_WRITE) == 0)
        take_write(hashes, &event);
    else if (strcmp(event.op, TW_OP_REMOVE) == 0)
        take_replacement(hashes, &event, event.real);
    tw_message_unref(message);
    return outbox_send(&hashes->outbox, event.message);
}

/* What a shell opened for the next program is that program's to fill. */
static void end_program(struct hashes *hashes, const struct tw_message *exec)
{
    int32_t pid = 0;
    int64_t time_ns = 0;

    tw_message_pid(exec, &pid);
    tw_message_time(exec, &time_ns);
    if (!written_first_of(&hashes->written, pid))
        return;
    for (const struct tw_value *fd = tw_value_first(tw_message_get(exec, TW_FIELD_FDS)); fd;
         fd = tw_value_next(fd)) {
        struct written_file *file =
            written_first_at(&hashes->written, text_of(fd, TW_FIELD_PATH, ""));

        while (file && file->pid != pid)
            file = file->next_writer;
        if (file)
            written_remove(&hashes->written, file);
    }
    hashes_exit(hashes, pid, time_ns);
}

int hashes_send(struct hashes *hashes, struct tw_message *message)
{
    int64_t result = -1;

    if (message && tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) &&
        tw_value_int(tw_message_get(message, TW_FIELD_RESULT), &result) == TW_OK && result == 0)
        end_program(hashes, message);
    return outbox_send(&hashes->outbox, message);
}
