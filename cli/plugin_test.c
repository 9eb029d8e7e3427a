#include "plugin_test.h"

#include "assemble.h"
#include "check_sink.h"
#include "plugin_list.h"
#include "usage_error.h"

#include <tracewire/sdk/base/hash.h>

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_S   30
#define MAX_SAMPLE     (256 << 10) /* of a parser's sample, this much is damaged */
#define DAMAGED_COPIES 64

struct test {
    struct tw_pipeline *pipeline;
    struct arguments *arguments;
    const struct tw_plugin *plugin;
    int errors; /* where a trial's standard error goes */
};

/* A pipeline runs only once, and the plugin may crash or hang, so each trial has a process. */
static int run_trial(const struct test *test, const char *input)
{
    int status;
    pid_t child;

    *check_results = (struct check_results){0};
    child = fork();
    if (child == 0) {
        dup2(test->errors, STDERR_FILENO);
        status = assemble_for_test(test->pipeline, test->arguments, test->plugin, input);
        status = status ? status : tw_pipeline_run(test->pipeline);
        tw_pipeline_destroy(test->pipeline);
        exit(status < 0 ? 128 - status : status);
    }
    if (child < 0)
        return -errno;

    struct pollfd end = {(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0};
    bool hangs = end.fd >= 0 && poll(&end, 1, TIME_LIMIT_S * 1000) == 0;

    if (hangs)
        kill(child, SIGKILL);
    close(end.fd);
    if (waitpid(child, &status, 0) < 0)
        return -errno;
    return hangs ? -ETIMEDOUT : status;
}

/* Says what went wrong in a trial, if anything did. To refuse a damaged input is no fault. */
static int judge(const struct test *test, int status, const char *subject, bool may_refuse)
{
    char fault[320];

    if (status == -ETIMEDOUT)
        snprintf(fault, sizeof(fault), "it did not end within %d s", TIME_LIMIT_S);
    else if (status < 0)
        snprintf(fault, sizeof(fault), "it could not be run: %s", strerror(-status));
    else if (WIFSIGNALED(status))
        snprintf(fault, sizeof(fault), "it was killed by SIG%s", sigabbrev_np(WTERMSIG(status)));
    else if (WEXITSTATUS(status) && !(may_refuse && WEXITSTATUS(status) == TW_EXIT_FAILURE))
        snprintf(fault, sizeof(fault), "the run ended with status %d", WEXITSTATUS(status));
    else if (check_results->problem[0] && !may_refuse)
        snprintf(fault, sizeof(fault), "%s", check_results->problem);
    else
        return 0;
    if (test->errors != STDERR_FILENO)
        sendfile(STDERR_FILENO, test->errors, &(off_t){0}, 1 << 20);
    return usage_error("the %s %s failed on %s: %s", role_word(test->plugin->role),
                       test->plugin->name, subject, fault);
}

static int test_backend(struct test *test)
{
    static char script[] = "/bin/true \"$0\" & wait; /no/such/program 2>/dev/null; exec /bin/true";
    static char shell[] = "/bin/sh", flag[] = "-c", argument[] = CHECK_ARGUMENT;
    static char *command[] = {shell, flag, script, argument, NULL};
    bool knows_command = !test->arguments->command;
    const struct check_results *seen = check_results;

    if (knows_command)
        test->arguments->command = command;
    if (judge(test, run_trial(test, NULL), "the test command", false))
        return TW_EXIT_FAILURE;
    /* A backend need not report execs, but one that does must get them right. */
    if (knows_command && seen->execs && (seen->marked_execs != 2 || seen->exits < 2))
        return usage_error("the backend %s reported %" PRIu64
                           " of the 2 execs that have the test's "
                           "argument, and %" PRIu64 " exits where there were at least 2",
                           test->plugin->name, seen->marked_execs, seen->exits);
    fprintf(stderr,
            "tracewire: the backend %s passed, with %" PRIu64 " events, of which %" PRIu64
            " were execs\n",
            test->plugin->name, seen->events, seen->execs);
    return 0;
}

/* Damages a sample in the way that `number` stands for, and returns its new length. */
static size_t damage(char *data, size_t length, unsigned number)
{
    static const char fills[] = {'\0', '\n', '9', '\xff'};
    uint64_t random = tw_hash_number(number + 1);
    size_t place = length ? random % length : 0;

    if (number < sizeof(fills)) {
        memset(data + length / 2, fills[number], MAX_SAMPLE - length / 2);
        return MAX_SAMPLE;
    }
    if (number % 3 == 0)
        return number == 6 ? 0 : place;
    if (number % 3 == 1) {
        memmove(data + place / 2, data + place, length - place);
        return length - (place - place / 2);
    }
    for (unsigned i = 0; length && i < number / 3; i++) {
        random = tw_hash_number(random);
        data[random % length] = (char)(random >> 56);
    }
    return length;
}

/* Returns the status. A copy that the parser fails on is kept, for its author to look at. */
static int try_damaged_copies(struct test *test, int sample)
{
    static char data[MAX_SAMPLE];
    const char *folder = getenv("TMPDIR");
    char path[4096];
    int copy, status = 0;

    snprintf(path, sizeof(path), "%s/tracewire-damaged-XXXXXX", folder ? folder : "/tmp");
    copy = mkostemp(path, O_CLOEXEC);
    if (copy < 0)
        return usage_error("cannot make %s: %s", path, strerror(errno));
    for (unsigned number = 0; !status && number < DAMAGED_COPIES; number++) {
        ssize_t length = pread(sample, data, sizeof(data), 0);

        length = (ssize_t)damage(data, length > 0 ? length : 0, number);
        test->errors = memfd_create("errors", MFD_CLOEXEC);
        if (test->errors < 0 || ftruncate(copy, 0) < 0 || pwrite(copy, data, length, 0) != length)
            status = usage_error("cannot write %s: %s", path, strerror(errno));
        else
            status = judge(test, run_trial(test, path), path, true);
        close(test->errors);
    }
    test->errors = STDERR_FILENO;
    close(copy);
    if (!status)
        unlink(path);
    return status;
}

static int test_parser(struct test *test)
{
    unsigned samples = 0;
    uint64_t events = 0;
    const char *path;
    int status = 0;

    for (int index = 0; !status && arguments_find(test->arguments, FLAG_INPUT, &index, &path);) {
        int sample = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

        samples++;
        status = judge(test, run_trial(test, path), path, false);
        events += check_results->events;
        if (!status)
            status = try_damaged_copies(test, sample);
        close(sample);
    }
    if (!samples)
        status = try_damaged_copies(test, -1);
    if (!status && samples)
        fprintf(stderr,
                "tracewire: the parser %s passed, with %" PRIu64 " events, and took %u "
                "damaged copies\n",
                test->plugin->name, events, samples * DAMAGED_COPIES);
    else if (!status)
        fprintf(stderr,
                "tracewire: the parser %s took empty and meaningless inputs; give -i SAMPLE "
                "to test it on a real one too\n",
                test->plugin->name);
    return status;
}

static int test_with_samples(struct test *test)
{
    int status = assemble_for_test(test->pipeline, test->arguments, test->plugin, NULL);

    status = status ? status : tw_pipeline_run(test->pipeline);
    if (status == TW_EXIT_FAILURE)
        return status;
    fprintf(stderr, "tracewire: the %s %s took every sample%s\n", role_word(test->plugin->role),
            test->plugin->name, status ? ", and gave a verdict" : "");
    return 0;
}

int plugin_test(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    struct test test = {pipeline, arguments, NULL, STDERR_FILENO};
    uint32_t role;

    arguments->verb = arguments_take(arguments, "--test");
    if (!arguments->verb)
        return usage_error("--test needs the name of a plugin");
    test.plugin = plugin_list_find(pipeline, arguments->verb);
    if (!test.plugin)
        return TW_EXIT_FAILURE;
    role = test.plugin->role;
    arguments->sink = role == TW_ROLE_SINK ? test.plugin : &check_sink;
    if (arguments_have(arguments, FLAG_BACKEND) ||
        (arguments->command && role != TW_ROLE_BACKEND) ||
        (arguments_have(arguments, FLAG_INPUT) && role != TW_ROLE_PARSER))
        return usage_error("--test takes a command only for a backend, and -i only for a parser");
    check_results = mmap(NULL, sizeof(*check_results), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (check_results == MAP_FAILED || tw_pipeline_add_builtin(pipeline, &check_sink) < 0)
        return usage_error("out of memory");
    if (role == TW_ROLE_BACKEND)
        return test_backend(&test);
    return role == TW_ROLE_PARSER ? test_parser(&test) : test_with_samples(&test);
}
