/* The ptrace backend's options and descriptor. */
#include "tracer.h"

#include "sys/filter.h"
#include "sys/memory.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_RESPONSE_LIMIT (INT64_C(1) << 30)

static const struct tw_option options[] = {
    TW_OPTION(CHOICE, "seccomp", "auto|on|off", "auto",
              "Stop the command only at execs, not at every system call; auto does unless a "
              "process may be detached (--break, --until root-exit)."),
    TW_OPTION(LIST, "break", "STOP:TEST:PATTERN", NULL,
              "Hold a process at a matching exec; STOP is sysenter or sysexit, and TEST is "
              "in-filename, exact-filename or argv-regex."),
    TW_OPTION(STRING, "on-hit", "COMMAND", NULL,
              "Hand a process at a breakpoint to this shell command, such as 'gdb -p {{PID}}'."),
    TW_OPTION(BOOL, "response-files", NULL, NULL,
              "Record the content of the @files among each exec's arguments."),
    TW_OPTION(SIZE, "response-file-limit", "SIZE", "1M",
              "The most that --response-files records for one exec."),
    TW_OPTION(CHOICE, "fast-opens", "on|off", "on",
              "With --files, let a busy process log its own opens instead of stopping for each."),
    TOUCHES_OPTIONS,
};

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

static int read_breakpoints(struct tracer *tracer)
{
    const struct tw_value *item = tw_value_first(tw_host_option(tracer->host, "break"));
    for (; item; item = tw_value_next(item)) {
        char error[BREAKPOINT_ERROR_SIZE];
        const char *spec = "";
        tw_value_bytes(item, &spec, NULL);
        if (!breakpoints_set(&tracer->breakpoints, 0, spec, error))
            return tw_host_fail_option(tracer->host, "break", "'%s': %s", spec, error);
    }
    return 0;
}

static enum seccomp_choice choose_seccomp(const struct tracer *tracer)
{
    const char *choice = tw_host_option_string(tracer->host, "seccomp");
    if (strcmp(choice, "auto") != 0)
        return strcmp(choice, "on") == 0 ? SECCOMP_ON : SECCOMP_OFF;
    /* A filter cannot be taken off, and without a tracer it makes every exec fail. */
    bool detaches =
        tracer->breakpoints.first || tw_host_query(tracer->host, TW_QUERY_UNTIL_ROOT_EXIT) > 0;
    return detaches ? SECCOMP_OFF : SECCOMP_AUTO;
}

static int read_settings(struct tracer *tracer)
{
    struct tw_host *host = tracer->host;
    struct settings *settings = &tracer->settings;
    if (tw_host_query(host, TW_QUERY_HAS_COMMAND) <= 0)
        return tw_host_fail(host, -EINVAL, "needs a command to trace: give one after --");
    int error = read_breakpoints(tracer);
    if (error)
        return error;
    settings->seccomp = choose_seccomp(tracer);

    settings->on_hit = tw_host_option_string(host, "on-hit");
    if (settings->on_hit && !tracer->breakpoints.first &&
        tw_host_query(host, TW_QUERY_HAS_CONTROLLER) <= 0)
        return tw_host_fail_option(host, "on-hit", "needs a breakpoint: add one with --break");

    int64_t limit = tw_host_option_int(host, "response-file-limit");
    if (limit < 1 || limit > MAX_RESPONSE_LIMIT)
        return tw_host_fail_option(host, "response-file-limit", "must be from 1 to 1G");
    if (tw_host_option_int(host, "response-files"))
        settings->response_limit = (size_t)limit;

    settings->reads_everything = has_capability(CAP_SYS_PTRACE);
    settings->honours_setuid = settings->reads_everything &&
                               (settings->seccomp != SECCOMP_ON || has_capability(CAP_SYS_ADMIN));
    return 0;
}

static void destroy(void *instance)
{
    struct tracer *tracer = instance;
    breakpoints_finish(&tracer->breakpoints);
    touches_destroy(tracer->touches);
    tw_builder_destroy(tracer->builder);
    hook_streams_finish(&tracer->hook_streams);
    memory_destroy(tracer->memory);
    free(tracer);
}

static int create(struct tw_host *host, void **instance)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    tracer->host = host;
    tracer->builder = tw_builder_create();
    tracer->memory = memory_create();
    int error = tracer->builder && tracer->memory ? read_settings(tracer)
                                                  : tw_host_fail(host, -ENOMEM, "out of memory");
    if (error) {
        destroy(tracer);
        return error;
    }
    *instance = tracer;
    return 0;
}

/* Only now have all the sinks said what they need. */
static int prepare(void *instance)
{
    struct tracer *tracer = instance;
    tracer->settings.collected = touches_wanted(tracer->host);
    tracer->settings.fast_opens =
        (tracer->settings.collected & TW_COLLECTED_FILE) &&
        strcmp(tw_host_option_string(tracer->host, "fast-opens"), "on") == 0;
    if (tracer->settings.on_hit)
        hook_streams_init(&tracer->hook_streams);
    tracer->touches = touches_create(tracer->host);
    return tracer->touches ? touches_prepare_hashes(tracer->touches, HASHES_IN_STEP)
                           : tw_host_fail(tracer->host, -ENOMEM, "out of memory");
}

static int setup_command(void *instance)
{
    const struct tracer *tracer = instance;
    const struct filter_choices choices = {
        .collected = tracer->settings.collected,
        .fast_opens = tracer->settings.fast_opens,
        .may_lose_privileges = !tracer->settings.honours_setuid,
    };
    return tracer->settings.seccomp == SECCOMP_OFF ? 0 : filter_install(&choices);
}

static int run(void *instance)
{
    return tracer_run(instance);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(BACKEND),
        .flags = TW_SOURCE_HOLDS_TRACEES | TW_SOURCE_TAKES_REQUESTS,
        .name = "ptrace",
        .summary = "Trace a command and all that it starts, without privilege.",
        .options = options,
        .option_count = sizeof options / sizeof *options,
        .kinds = "",
        .create = create,
        .destroy = destroy,
        .prepare = prepare,
        .setup_command = setup_command,
        .run = run,
    };
    return index == 0 ? &plugin : NULL;
}
