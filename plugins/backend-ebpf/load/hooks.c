#include "load/hooks.h"

#include "load/tracefs.h"

#include <tracewire/sdk/exec/collected.h>

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static struct hook *hook_add(struct hooks *hooks, struct bpf_object *object, const char *name)
{
    struct hook *hook = &hooks->list[hooks->count++];

    *hook = (struct hook){.program = bpf_object__find_program_by_name(object, name), .event = -1};
    return hook;
}

static void hooks_truncate(struct hooks *hooks, size_t count)
{
    while (hooks->count > count) {
        struct hook *hook = &hooks->list[--hooks->count];
        bpf_link__destroy(hook->link);
        if (hook->event >= 0)
            tracefs_event_close(hook->event);
    }
}

static int trampolines_add(struct hooks *hooks, struct bpf_object *object,
                           const struct kernel_features *features, const char *side)
{
    static const char *const calls[] = {"execve", "execveat", "execve32", "execveat32"};
    int error = 0;

    for (int i = 0; i < EXEC_FUNCTION_COUNT && !error; i++) {
        if (!features->exec_functions[i])
            continue;
        char name[32];
        snprintf(name, sizeof name, "f%s_%s", side, calls[i]);
        error = bpf_program__set_attach_target(hook_add(hooks, object, name)->program, 0,
                                               features->exec_functions[i]);
    }
    return error;
}

static int events_add(struct hooks *hooks, struct bpf_object *object, const char *side)
{
    static const char *const calls[] = {"execve", "execveat"};
    int tracefs = tracefs_open();
    if (tracefs < 0)
        return tracefs;

    int event = 0;
    for (int i = 0; i < 2 && event >= 0; i++) {
        char name[32];
        snprintf(name, sizeof name, "sys_%s_%s", side, calls[i]);
        event = tracefs_open_syscall_event(tracefs, name);
        snprintf(name, sizeof name, "event_%s", side);
        hook_add(hooks, object, name)->event = event;
    }
    close(tracefs);
    return event < 0 ? event : 0;
}

/* With sched_prepare_exec, nothing is needed on the way into a syscall. */
static int family_add(struct hooks *hooks, struct bpf_object *object,
                      const struct kernel_features *features, enum syscall_hooks family,
                      bool has_touches)
{
    bool on_entry = !features->has_prepare_exec;
    size_t count = hooks->count;
    int error = 0;

    if (family == HOOKS_FENTRY) {
        error = kernel_features_try_fentry(features);
        if (!error)
            error = trampolines_add(hooks, object, features, "exit");
        if (!error && on_entry)
            error = trampolines_add(hooks, object, features, "entry");
    } else if (family == HOOKS_TRACEPOINT) {
        error = events_add(hooks, object, "exit");
        if (!error && on_entry)
            error = events_add(hooks, object, "enter");
    } else if (family == HOOKS_RAW) {
        if (!has_touches)
            hook_add(hooks, object, "raw_exit");
        if (on_entry)
            hook_add(hooks, object, "raw_enter");
    }
    if (error)
        hooks_truncate(hooks, count);
    hooks->family = family;
    return error;
}

int hooks_choose(struct hooks *hooks, struct bpf_object *object,
                 const struct kernel_features *features, const struct settings *settings)
{
    enum syscall_hooks wanted = settings->hooks;
    bool sees_output =
        settings->collected & (TW_COLLECTED_NETWORK | TW_COLLECTED_STDERR | TW_COLLECTED_STDOUT);

    hook_add(hooks, object, "on_exit");
    hook_add(hooks, object, "on_fork");
    hook_add(hooks, object, "on_first_wakeup")->is_optional = true;
    hook_add(hooks, object, "on_exec");
    hook_add(hooks, object, features->has_prepare_exec ? "on_prepare" : "on_rename");
    if (!features->exit_sees_memory && features->has_kprobes)
        hook_add(hooks, object, "on_exit_early")->is_optional = true;
    if (settings->collected)
        hook_add(hooks, object, sees_output ? "touch_exit" : "file_exit")->sees_touches = true;
    if (settings->collected & (TW_COLLECTED_FILE | TW_COLLECTED_NETWORK))
        hook_add(hooks, object, "on_socket_state")->sees_touches = true;
    if (settings->collected & TW_COLLECTED_FILE)
        hook_add(hooks, object, "touch_enter")->is_optional = true;

    enum syscall_hooks family = wanted == HOOKS_AUTO ? HOOKS_FENTRY : wanted;
    bool has_touches = settings->collected != 0;
    int error = family_add(hooks, object, features, family, has_touches);
    /* touch_exit runs at every call anyway, and a second hook there would slow each one. */
    while (error && wanted == HOOKS_AUTO && family < HOOKS_RAW) {
        family = has_touches ? HOOKS_RAW : family + 1;
        error = family_add(hooks, object, features, family, has_touches);
    }

    for (size_t i = 0; i < hooks->count; i++)
        bpf_program__set_autoload(hooks->list[i].program, true);
    return error;
}

static int hook_attach(struct hook *hook)
{
    if (hook->event >= 0)
        return tracefs_event_attach(hook->event, bpf_program__fd(hook->program));
    hook->link = bpf_program__attach(hook->program);
    return hook->link ? 0 : -errno;
}

int hooks_attach(struct hooks *hooks, const char **failed)
{
    for (size_t i = 0; i < hooks->count; i++) {
        int error = hook_attach(&hooks->list[i]);
        if (error && !hooks->list[i].is_optional) {
            *failed = bpf_program__name(hooks->list[i].program);
            return error;
        }
    }
    return 0;
}

uint64_t hooks_count_skipped(const struct hooks *hooks, bool of_touches)
{
    uint64_t skipped = 0;

    for (size_t i = 0; i < hooks->count; i++) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        bool sees_touches = hooks->list[i].sees_touches;
        bool counts = of_touches ? sees_touches : !sees_touches || hooks->family == HOOKS_RAW;
        if (counts && !hooks->list[i].is_optional &&
            bpf_obj_get_info_by_fd(bpf_program__fd(hooks->list[i].program), &info, &size) == 0)
            skipped += info.recursion_misses;
    }
    return skipped;
}

void hooks_finish(struct hooks *hooks)
{
    hooks_truncate(hooks, 0);
}
