#include "state/control.h"

#include "base/shell.h"
#include "state/tui.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID_PLACEHOLDER "{{PID}}"

struct entry *entries_at(const struct entries *entries, size_t index)
{
    return index < entries->list.count ? &entries->list.items[index] : NULL;
}

struct entry *entries_find(const struct entries *entries, int64_t key)
{
    for (uint32_t i = 0; i < entries->list.count; i++) {
        if (entries->list.items[i].key == key)
            return &entries->list.items[i];
    }
    return NULL;
}

struct entry *entries_put(struct entries *entries, int64_t key, const struct tw_message *message)
{
    struct entry *entry = entries_find(entries, key);

    if (!entry && TW_ARRAY_ADD(&entries->list, (struct entry){.key = key, .pidfd = -1}) < 0)
        return NULL;
    entry = entry ? entry : &entries->list.items[entries->list.count - 1];
    tw_message_unref(entry->message);
    entry->message = tw_message_ref(message);
    entry->answered = false;
    return entry;
}

void entries_remove(struct entries *entries, struct entry *entry)
{
    if (!entry)
        return;
    shell_continue(&entry->pidfd);
    tw_message_unref(entry->message);
    free(entry->command);
    memmove(entry, entry + 1,
            (entries->list.items + --entries->list.count - entry) * sizeof(*entry));
}

static void entries_finish(struct entries *entries)
{
    while (entries->list.count)
        entries_remove(entries, entries_at(entries, entries->list.count - 1));
    TW_ARRAY_FINISH(&entries->list);
}

void control_finish(struct control *control)
{
    entries_finish(&control->breakpoints);
    entries_finish(&control->hits);
}

static struct tw_builder *begin_request(struct tui *tui, const char *kind)
{
    tw_build_begin(tui->store.builder, TW_CLASS_REQUEST, kind);
    return tui->store.builder;
}

static int send_request(struct tui *tui)
{
    int64_t id =
        tw_sink_request(tui->host, tui->control.source, tw_build_finish(tui->store.builder));

    if (id < 0)
        tui_notice(tui, STYLE_FAILURE, "Cannot do that: %s",
                   id == -ESRCH ? "the trace has ended" : strerror((int)-id));
    return id < 0 ? (int)id : 0;
}

void control_set_breakpoint(struct tui *tui, int64_t number, const char *spec, bool enabled)
{
    struct tw_builder *builder = begin_request(tui, TW_REQUEST_SET_BREAKPOINT);

    if (number >= 0)
        tw_build_int(builder, TW_FIELD_BREAKPOINT, number);
    tw_build_string(builder, TW_FIELD_SPEC, spec);
    tw_build_bool(builder, TW_FIELD_ENABLED, enabled);
    send_request(tui);
}

void control_remove_breakpoint(struct tui *tui, int64_t number)
{
    tw_build_int(begin_request(tui, TW_REQUEST_REMOVE_BREAKPOINT), TW_FIELD_BREAKPOINT, number);
    send_request(tui);
}

static void forget_command(struct entry *hit)
{
    if (hit->pidfd >= 0)
        close(hit->pidfd);
    hit->pidfd = -1;
    free(hit->command);
    hit->command = NULL;
}

void control_resume(struct tui *tui, struct entry *hit)
{
    if (hit->answered)
        return;
    forget_command(hit);
    tw_build_pid(begin_request(tui, TW_REQUEST_RESUME), (int32_t)hit->key);
    hit->answered = send_request(tui) == 0;
}

static char *substitute_pid(const char *command, int64_t pid)
{
    struct tw_buffer out = {0};
    char *result;

    for (const char *at; (at = strstr(command, PID_PLACEHOLDER));
         command = at + strlen(PID_PLACEHOLDER)) {
        tw_buffer_add(&out, command, at - command);
        tw_buffer_add_int(&out, pid);
    }
    tw_buffer_add(&out, command, strlen(command) + 1);
    result = out.failed ? NULL : strdup(out.data);
    tw_buffer_finish(&out);
    return result;
}

int control_set_command(struct tui *tui, struct entry *hit, const char *command)
{
    if (hit->answered)
        return -EALREADY;
    forget_command(hit);
    if (!command)
        return 0;
    /* Taken while the process is held, so that it never names another that has its pid. */
    hit->pidfd = (int)syscall(SYS_pidfd_open, (pid_t)hit->key, 0);
    hit->command = substitute_pid(command, hit->key);
    if (!hit->command)
        tui_notice(tui, STYLE_FAILURE, "Out of memory");
    return hit->command ? 0 : -ENOMEM;
}

void control_detach(struct tui *tui, struct entry *hit, bool force)
{
    struct tw_builder *builder;

    if (hit->answered)
        return;
    builder = begin_request(tui, TW_REQUEST_DETACH);
    tw_build_pid(builder, (int32_t)hit->key);
    tw_build_bool(builder, TW_FIELD_STOPPED, hit->command != NULL);
    tw_build_bool(builder, TW_FIELD_FORCE, force);
    hit->answered = send_request(tui) == 0;
}

int control_terminate(struct tui *tui, int signal_number)
{
    tw_build_int(begin_request(tui, TW_REQUEST_TERMINATE), TW_FIELD_SIGNAL, signal_number);
    return send_request(tui);
}
