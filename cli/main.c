/* The tracewire command: turns its arguments into a pipeline, and runs it. */
#include "assemble.h"
#include "complete.h"
#include "help.h"
#include "plugin_list.h"
#include "plugin_test.h"
#include "schema.h"
#include "usage_error.h"

#include <tracewire/sdk/base/words.h>

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define VERBS "run check plugins help version"

#define LARGE_ALLOCATION (1 << 20)
#define KEPT_FREE_MEMORY (4 << 20)

static bool is_verb(const struct arguments *arguments, const char *verb)
{
    return arguments->verb && strcmp(arguments->verb, verb) == 0;
}

static int find_sink(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    static const char *const verbs[] = {"run", "check", "plugins", "help", "version", NULL};
    const char *name = arguments->verb ? arguments->verb : DEFAULT_SINK;
    const char *error, *nearest;

    arguments->sink = tw_pipeline_find_plugin(pipeline, TW_ROLE_SINK, name);
    if (arguments->sink)
        return 0;
    error = tw_pipeline_error(pipeline);
    if (!strchr(name, '/') && (errno != ENOENT || !strstr(error, "expected one of")))
        return pipeline_error(pipeline);
    nearest = tw_nearest_name(name, verbs);
    if (nearest)
        return usage_error("unknown sink '%s'; did you mean '%s'?", name, nearest);
    return usage_error("unknown sink '%s'; to trace that command, write 'tracewire -- %s'", name,
                       name);
}

static int add_plugin_folders(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    const char *folder;

    for (int index = 0; arguments_find(arguments, FLAG_PLUGIN_DIR, &index, &folder);) {
        if (tw_pipeline_add_plugin_dir(pipeline, folder) < 0)
            return pipeline_error(pipeline);
    }
    return 0;
}

static struct tw_pipeline *load_again(void *arguments)
{
    struct tw_pipeline *pipeline = tw_pipeline_create();

    if (pipeline && !add_plugin_folders(pipeline, arguments) &&
        !assemble_from_file(pipeline, arguments))
        return pipeline;
    tw_pipeline_destroy(pipeline);
    return NULL;
}

static int finish_pipeline(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    if (arguments_have(arguments, FLAG_PRINT_PIPELINE))
        return tw_pipeline_print(pipeline, STDOUT_FILENO) < 0 ? pipeline_error(pipeline) : 0;
    if (is_verb(arguments, "check"))
        return tw_pipeline_check(pipeline) < 0 ? pipeline_error(pipeline) : 0;
    tw_pipeline_set(pipeline, "close-pipes", "true");
    tw_pipeline_set_reload(pipeline, load_again, arguments);
    return tw_pipeline_run(pipeline);
}

static int list_plugins(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    struct argument argument;
    const char *name = NULL;

    for (int index = 0; arguments_next(arguments, &index, &argument);) {
        if (strcmp(argument.word, "--schema") == 0)
            return schema_print(pipeline);
        if (strcmp(argument.word, "--test") == 0)
            return plugin_test(pipeline, arguments);
    }
    for (int index = 0; arguments_next(arguments, &index, &argument);) {
        if (argument.flag ? argument.flag->id != FLAG_PLUGIN_DIR : name || argument.word[0] == '-')
            return usage_error("unexpected '%s'; 'plugins' takes one name", argument.word);
        if (!argument.flag)
            name = argument.word;
    }
    return plugin_list_print(pipeline, name);
}

/* tracewire help [SINK] */
static int print_help_on(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    const char *topic = arguments->count ? arguments->words[0] : "-";

    arguments->verb = *topic == '-' || tw_word_is_in(topic, VERBS) ? NULL : topic;
    if (arguments->verb && find_sink(pipeline, arguments))
        return TW_EXIT_FAILURE;
    help_print(pipeline, arguments);
    return 0;
}

static int execute(struct tw_pipeline *pipeline, struct arguments *arguments)
{
    bool from_file = is_verb(arguments, "run") || is_verb(arguments, "check");
    bool lists = is_verb(arguments, "plugins");
    int status;

    if (add_plugin_folders(pipeline, arguments))
        return TW_EXIT_FAILURE;
    if (is_verb(arguments, "help"))
        return print_help_on(pipeline, arguments);
    if (arguments->verb && !from_file && !lists && !is_verb(arguments, "version") &&
        find_sink(pipeline, arguments))
        return TW_EXIT_FAILURE;
    if (arguments_have(arguments, FLAG_VERSION) || is_verb(arguments, "version")) {
        printf("tracewire %s\n", tw_version());
        return 0;
    }
    if (arguments_have(arguments, FLAG_HELP)) {
        help_print(pipeline, arguments);
        return 0;
    }
    if (lists)
        return list_plugins(pipeline, arguments);
    if (!arguments->verb && !arguments->count && !arguments->command)
        return usage_error("nothing to do: try 'tracewire -- make', or 'tracewire --help'");
    if (!arguments->verb && find_sink(pipeline, arguments))
        return TW_EXIT_FAILURE;
    status = (from_file ? assemble_from_file : assemble_from_flags)(pipeline, arguments);
    return status ? status : finish_pipeline(pipeline, arguments);
}

/* Ends the way the command did, but leaves no core dump to overwrite the command's. */
static int die_of(int signal_number)
{
    sigset_t set;

    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    raise(signal_number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    return 128 + signal_number;
}

int main(int argc, char **argv)
{
    struct tw_pipeline *pipeline = tw_pipeline_create();
    struct arguments arguments;
    int status = 0;

    if (!pipeline)
        return usage_error("out of memory");
    /* By default the first limit rises to 32 MiB, and the arrays that reports free leave holes. */
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_MEMORY);
    arguments_split(&arguments, argc, argv);
    if (is_verb(&arguments, "__complete"))
        complete_print(pipeline, argc - 1, argv + 1);
    else
        status = execute(pipeline, &arguments);
    tw_pipeline_destroy(pipeline);
    if (fflush(stdout) != 0 || ferror(stdout))
        return usage_error("cannot write standard output: %s", strerror(errno));
    return status < 0 ? die_of(-status) : status;
}
