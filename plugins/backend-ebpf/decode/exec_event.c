#include "decode/exec_event.h"

#include "command_events.h"
#include "decode/exec_argv.h"
#include "decode/item_fields.h"
#include "interpreters.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The items that are needed again after later ones. */
struct exec {
    struct exec_facts facts;
    struct item cwd;
    struct item filename;
    struct item first_arg;
    bool has_stack;
};

int exec_decoder_init(struct exec_decoder *decoder, struct procfs *procfs)
{
    *decoder = (struct exec_decoder){
        .builder = tw_builder_create(),
        .draft = tw_builder_create(),
        .own_task = procfs_open_task(procfs, getpid(), getpid()),
    };
    return decoder->builder && decoder->draft ? 0 : -ENOMEM;
}

void exec_decoder_finish(struct exec_decoder *decoder)
{
    tw_builder_destroy(decoder->builder);
    tw_builder_destroy(decoder->draft);
    tw_buffer_finish(&decoder->cwd);
    tw_buffer_finish(&decoder->root);
    tw_buffer_finish(&decoder->path);
    procfs_close_task(decoder->own_task);
}

static void call_build(struct tw_builder *builder, const struct exec_facts *facts)
{
    const struct call_facts *call = &facts->call;
    /* The table of calls was full, or the call began before the trace did. */
    const char *unseen = "the start of the call was not seen";

    tw_build_time(builder, (int64_t)call->time_ns);
    tw_build_pid(builder, facts->pid);
    if (!(call->known & CALL_KNOWN)) {
        tw_build_error(builder, TW_FIELD_SYSCALL, unseen);
    } else if (call->known & CALL_EXECVEAT) {
        tw_build_string(builder, TW_FIELD_SYSCALL, "execveat");
        tw_build_int(builder, TW_FIELD_DIRFD, call->dirfd);
        tw_build_int(builder, TW_FIELD_FLAGS, call->flags);
    } else {
        tw_build_string(builder, TW_FIELD_SYSCALL, "execve");
    }
    tw_build_int(builder, TW_FIELD_RESULT, facts->result);
    tw_build_int(builder, TW_FIELD_PPID, facts->ppid);
    if (call->known & CALL_KNOWN) {
        tw_build_int(builder, TW_FIELD_TID, call->tid);
        tw_build_bytes(builder, TW_FIELD_COMM, call->comm, strnlen(call->comm, COMM_SIZE));
    } else {
        tw_build_error(builder, TW_FIELD_TID, unseen);
        tw_build_error(builder, TW_FIELD_COMM, unseen);
    }
}

static void cred_build(struct tw_builder *builder, const struct exec_facts *facts,
                       const struct item *groups)
{
    static const char *const names[] = {"uid", "euid", "suid", "fsuid",
                                        "gid", "egid", "sgid", "fsgid"};

    tw_build_map(builder, TW_FIELD_CRED);
    for (size_t i = 0; i < TW_COUNT_OF(names); i++)
        tw_build_int(builder, names[i], facts->ids[i]);
    tw_build_list(builder, "groups");
    for (size_t at = 0; at + sizeof(uint32_t) <= groups->length; at += sizeof(uint32_t)) {
        uint32_t group;
        memcpy(&group, groups->data + at, sizeof group);
        tw_build_int(builder, NULL, group);
    }
    tw_build_close(builder);
    item_build_mark(builder, groups->state);
    tw_build_close(builder);
}

static void path_build(struct exec_decoder *decoder, const char *key, struct items *items)
{
    struct item path = items_read_path(items, &decoder->path);

    item_build_string(decoder->builder, key, &path);
}

static void fds_build(struct exec_decoder *decoder, struct items *items)
{
    struct tw_builder *builder = decoder->builder;
    struct item item;

    tw_build_list(builder, TW_FIELD_FDS);
    while (items_next(items, &item) && item.tag == ITEM_FD) {
        struct fd_facts facts;
        item_read(&item, &facts, sizeof facts);
        tw_build_map(builder, NULL);
        tw_build_int(builder, TW_FIELD_FD, facts.fd);
        path_build(decoder, TW_FIELD_PATH, items);
        tw_build_int(builder, TW_FIELD_FLAGS, facts.flags);
        tw_build_int(builder, TW_FIELD_OFFSET, facts.offset);
        tw_build_uint(builder, TW_FIELD_INODE, facts.inode);
        tw_build_int(builder, TW_FIELD_MOUNT_ID, facts.mount_id);
        tw_build_close(builder);
    }
    tw_build_close(builder);
    item_build_mark(builder, item.state);
}

/* The kernel's name for a file found through a descriptor is /dev/fd/N or /dev/fd/N/FILENAME. */
static void filename_build(struct tw_builder *builder, const struct exec *exec)
{
    struct item name = exec->filename;
    size_t prefix = strlen("/dev/fd/");

    if (exec->facts.has_fd_path && name.length > prefix) {
        const char *slash = memchr(name.data + prefix, '/', name.length - prefix);
        prefix = slash ? (size_t)(slash + 1 - name.data) : name.length;
        name.data += prefix;
        name.length -= prefix;
    }
    item_build_string(builder, TW_FIELD_FILENAME, &name);
}

/* The path by which tracewire can still find the file; NULL if there is none. */
static const char *exec_find_file(struct exec_decoder *decoder, const struct exec *exec)
{
    const struct item *name = &exec->filename;
    const struct call_facts *call = &exec->facts.call;
    if (!exec->facts.shares_root || name->state != ITEM_WHOLE || exec->facts.has_fd_path)
        return NULL;

    tw_buffer_clear(&decoder->path);
    if (name->length == 0 || name->data[0] != '/') {
        if ((call->known & CALL_EXECVEAT) && call->dirfd != AT_FDCWD)
            return NULL;
        tw_buffer_add(&decoder->path, exec->cwd.data, exec->cwd.length);
        tw_buffer_add_char(&decoder->path, '/');
    }
    tw_buffer_add(&decoder->path, name->data, name->length);
    const char *path = tw_buffer_string(&decoder->path);
    return decoder->path.failed ? NULL : path;
}

/* The stack says which words the kernel used, but only the scripts say which are arguments. */
static bool interpreters_build_from_files(struct exec_decoder *decoder, const struct exec *exec,
                                          const struct exec_argv *argv)
{
    const char *path = exec_find_file(decoder, exec);
    if (!path)
        return false;

    tw_build_begin(decoder->draft, TW_CLASS_EVENT, TW_EVENT_EXEC);
    interpreters_build(decoder->draft, decoder->own_task, AT_FDCWD, path);
    struct tw_message *draft = tw_build_finish(decoder->draft);
    const struct tw_value *found = draft ? tw_message_get(draft, TW_FIELD_INTERPRETERS) : NULL;
    bool agrees = exec_argv_has_interpreters(argv, found);
    if (agrees)
        tw_build_copy(decoder->builder, TW_FIELD_INTERPRETERS, found);
    tw_message_unref(draft);
    return agrees;
}

static void stack_argv_build(struct exec_decoder *decoder, struct exec *exec,
                             const struct item *stack)
{
    struct exec_argv argv;

    exec->has_stack = true;
    exec_argv_split(&argv, &exec->facts, stack, &exec->filename);
    exec_argv_build(decoder->builder, &argv, &exec->facts, &exec->first_arg);
    if (!decoder->wants_interpreters)
        return;
    if (argv.word_count < 2 || !interpreters_build_from_files(decoder, exec, &argv))
        exec_argv_build_interpreters(decoder->builder, &argv);
}

static void stack_env_build(struct tw_builder *builder, const struct item *stack)
{
    tw_build_list(builder, TW_FIELD_ENV);
    item_build_strings(builder, *stack);
    tw_build_close(builder);
    item_build_mark(builder, stack->state);
}

/* An exec that failed after the old image was gone is read from the new stack, as a success is. */
static void late_failure_build(struct exec_decoder *decoder, struct exec *exec,
                               const struct item *stack)
{
    const struct call_facts *call = &exec->facts.call;
    struct item argv, env;
    char prefix[32];

    if (exec_stack_split(&exec->facts, stack, &argv, &env, &exec->filename) < 0) {
        tw_build_error(decoder->builder, TW_FIELD_FILENAME, "EFAULT");
        tw_build_error(decoder->builder, TW_FIELD_ARGV, "EFAULT");
        tw_build_error(decoder->builder, TW_FIELD_ENV, "EFAULT");
        return;
    }
    size_t length = (size_t)snprintf(prefix, sizeof prefix, "/dev/fd/%d", call->dirfd);
    exec->facts.has_fd_path =
        (call->known & CALL_EXECVEAT) && strncmp(exec->filename.data, prefix, length) == 0;
    filename_build(decoder->builder, exec);
    stack_argv_build(decoder, exec, &argv);
    stack_env_build(decoder->builder, &env);
}

/* The kernel keeps nothing of a chain that failed, so this is what the files say a moment later. */
static void failure_build_interpreters(struct exec_decoder *decoder, const struct exec *exec)
{
    const char *path = exec_find_file(decoder, exec);

    if (path)
        interpreters_build(decoder->builder, decoder->own_task, AT_FDCWD, path);
}

static void item_build(struct exec_decoder *decoder, struct exec *exec, const struct item *item,
                       struct items *items)
{
    struct tw_builder *builder = decoder->builder;

    switch (item->tag) {
    case ITEM_FACTS:
        item_read(item, &exec->facts, sizeof exec->facts);
        call_build(builder, &exec->facts);
        break;
    case ITEM_GROUPS:
        cred_build(builder, &exec->facts, item);
        backend_build_login(builder, exec->facts.loginuid,
                            makedev(exec->facts.tty_major, exec->facts.tty_minor));
        break;
    case ITEM_CWD:
        exec->cwd = items_read_path(items, &decoder->cwd);
        item_build_string(builder, TW_FIELD_CWD, &exec->cwd);
        break;
    case ITEM_ROOT:
        items_read_path(items, &decoder->root);
        break;
    case ITEM_CGROUP:
    case ITEM_EXE:
        path_build(decoder, item->tag == ITEM_EXE ? TW_FIELD_EXE : TW_FIELD_CGROUP, items);
        break;
    case ITEM_FDS:
        fds_build(decoder, items);
        break;
    case ITEM_FILENAME:
        exec->filename = *item;
        filename_build(builder, exec);
        break;
    case ITEM_FIRST_ARG:
        exec->first_arg = *item;
        break;
    case ITEM_STACK_ARGV:
        stack_argv_build(decoder, exec, item);
        break;
    case ITEM_STACK_ENV:
        stack_env_build(builder, item);
        break;
    case ITEM_STACK:
        late_failure_build(decoder, exec, item);
        break;
    case ITEM_ARGV:
    case ITEM_ENV:
        items_build_vector(builder, item->tag == ITEM_ENV ? TW_FIELD_ENV : TW_FIELD_ARGV, items);
        break;
    default:
        break;
    }
}

struct tw_message *exec_decoder_decode(struct exec_decoder *decoder, struct items *items,
                                       struct exec_facts *facts)
{
    const struct item missing = {ITEM_STRING, ITEM_FAULT, "", 0};
    struct exec exec = {.cwd = missing, .filename = missing, .first_arg = missing};
    struct item item;

    tw_build_begin(decoder->builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    while (items_next(items, &item))
        item_build(decoder, &exec, &item, items);
    if (!exec.has_stack && decoder->wants_interpreters)
        failure_build_interpreters(decoder, &exec);
    *facts = exec.facts;
    return tw_build_finish(decoder->builder);
}
