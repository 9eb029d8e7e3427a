#include "control.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "field.h"
#include "panes.h"
#include "popups.h"

#define PID_PLACEHOLDER "{{PID}}"

size_t entry_count(const struct entry *list)
{
    size_t count = 0;

    for (; list; list = list->next)
        count++;
    return count;
}

struct entry *entry_at(struct entry *list, size_t index)
{
    for (; list && index; index--)
        list = list->next;
    return list;
}

static struct entry **entry_link(struct entry **list, int64_t key)
{
    while (*list && (*list)->key != key)
        list = &(*list)->next;
    return list;
}

struct entry *entry_find(struct entry *list, int64_t key)
{
    return *entry_link(&list, key);
}

static struct entry *entry_put(struct entry **list, int64_t key, const struct tw_message *message)
{
    struct entry **link = entry_link(list, key);

    if (!*link) {
        *link = malloc(sizeof(**link));
        if (!*link)
            return NULL;
        **link = (struct entry){.key = key, .pidfd = -1};
    }
    tw_message_unref((*link)->message);
    (*link)->message = tw_message_ref(message);
    (*link)->answered = false;
    return *link;
}

static void entry_remove(struct entry **link)
{
    struct entry *entry = *link;

    if (!entry)
        return;
    *link = entry->next;
    control_release(&entry->pidfd);
    tw_message_unref(entry->message);
    free(entry->command);
    free(entry);
}

void control_release(int *pidfd)
{
    if (*pidfd < 0)
        return;
    syscall(SYS_pidfd_send_signal, *pidfd, SIGCONT, NULL, 0);
    close(*pidfd);
    *pidfd = -1;
}

void control_clear(struct control *control)
{
    while (control->breakpoints)
        entry_remove(&control->breakpoints);
    while (control->hits)
        entry_remove(&control->hits);
}

static struct tw_builder *begin_request(struct tui *tui, const char *kind)
{
    tw_build_begin(tui->store.builder, TW_CLASS_REQUEST, kind);
    return tui->store.builder;
}

static bool send_request(struct tui *tui)
{
    int64_t id =
        tw_sink_request(tui->host, tui->control.source, tw_build_finish(tui->store.builder));

    if (id < 0)
        tui_notice(tui, STYLE_FAILURE, "Cannot do that: %s",
                   id == -ESRCH ? "the trace has ended" : strerror((int)-id));
    return id >= 0;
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
    hit->answered = send_request(tui);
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

bool control_set_command(struct tui *tui, struct entry *hit, const char *command)
{
    if (hit->answered)
        return false;
    forget_command(hit);
    if (!command)
        return true;
    /* Taken while the process is held, so that it never names another that has its pid. */
    hit->pidfd = (int)syscall(SYS_pidfd_open, (pid_t)hit->key, 0);
    hit->command = substitute_pid(command, hit->key);
    if (!hit->command)
        tui_notice(tui, STYLE_FAILURE, "Out of memory");
    return hit->command != NULL;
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
    hit->answered = send_request(tui);
}

bool control_terminate(struct tui *tui, int signal_number)
{
    tw_build_int(begin_request(tui, TW_REQUEST_TERMINATE), TW_FIELD_SIGNAL, signal_number);
    return send_request(tui);
}

static int take_hit(struct tui *tui, int32_t pid, const struct tw_message *update)
{
    const char *command = tw_host_option_string(tui->host, "on-hit");
    struct entry *hit = entry_put(&tui->control.hits, pid, update);

    if (!hit)
        return -ENOMEM;
    if (tui->quitting)
        control_resume(tui, hit);
    else if (command && control_set_command(tui, hit, command))
        control_detach(tui, hit, false);
    return 0;
}

static void take_refusal(struct tui *tui, struct entry *hit, const struct tw_message *refusal)
{
    const char *kind = tw_message_kind(refusal);

    if (strcmp(kind, TW_REQUEST_TERMINATE TW_STATE_ERROR_SUFFIX) == 0) {
        quit_without_backend(tui);
        return;
    }
    if (hit)
        hit->answered = false;
    if (hit && tui->quitting && strcmp(kind, TW_REQUEST_DETACH TW_STATE_ERROR_SUFFIX) == 0)
        control_resume(tui, hit);
    else if (hit && field_bool(refusal, TW_FIELD_NEEDS_FORCE, false))
        hits_warn(tui, refusal);
    else if (!tui->quitting)
        tui_notice(tui, STYLE_FAILURE, "Refused: %s", field_string(refusal, TW_FIELD_MESSAGE));
    if (strcmp(kind, TW_REQUEST_SET_BREAKPOINT TW_STATE_ERROR_SUFFIX) == 0)
        breakpoints_retry(tui);
}

int control_update(struct tui *tui, const struct tw_message *update)
{
    struct control *control = &tui->control;
    const char *kind = tw_message_kind(update), *suffix = strrchr(kind, '-');
    int64_t number = field_int(update, TW_FIELD_BREAKPOINT, -1);
    struct entry **hit;
    int32_t pid = NO_PID;

    if (tw_message_source(update) != control->source)
        return 0;
    tw_message_pid(update, &pid);
    hit = entry_link(&control->hits, pid);
    if (strcmp(kind, TW_STATE_DETACHED) == 0 && *hit && (*hit)->command && !tui->quitting)
        panes_run(tui, (*hit)->command, &(*hit)->pidfd);
    if (strcmp(kind, TW_STATE_EXIT) == 0 || strcmp(kind, TW_STATE_RESUMED) == 0 ||
        strcmp(kind, TW_STATE_DETACHED) == 0)
        entry_remove(hit);
    else if (strcmp(kind, TW_STATE_BREAKPOINT_HIT) == 0)
        return take_hit(tui, pid, update);
    else if (strcmp(kind, TW_STATE_BREAKPOINT_SET) == 0)
        return entry_put(&control->breakpoints, number, update) ? 0 : -ENOMEM;
    else if (strcmp(kind, TW_STATE_BREAKPOINT_REMOVED) == 0)
        entry_remove(entry_link(&control->breakpoints, number));
    else if (suffix && strcmp(suffix, TW_STATE_ERROR_SUFFIX) == 0)
        take_refusal(tui, *hit, update);
    return 0;
}
