#include "rules/ask.h"

#include "rules/sandbox.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/graph/places.h>

/* So many bytes of target names go to one `ninja -t query`. */
#define QUERY_BYTES 500000

struct question {
    const struct tw_exec_tree *tree;
    const struct tw_exec_node *node;
    const char *program;
    TW_ARRAY(const char *) argv, env;
    struct tw_buffer errors;
    struct tw_buffer *problem;
    struct graph *graph;
};

enum tool ask_identify(const struct tw_exec_tree *tree, uint32_t node)
{
    const char *program = tw_exec_tree_text(tree, tw_exec_tree_node(tree, node)->program);

    if (tw_word_is_in(program, "make gmake"))
        return TOOL_MAKE;
    return tw_word_is_in(program, "ninja ninja-build") ? TOOL_NINJA : TOOL_OTHER;
}

static void add_argument(struct question *question, const char *argument)
{
    question->graph->failed |= TW_ARRAY_ADD(&question->argv, argument) < 0;
}

static void add_arguments(struct question *question, const char *const *arguments)
{
    while (*arguments)
        add_argument(question, *arguments++);
}

/* The tool gets the environment that it had, but must answer in English. */
static int copy_environment(struct question *question)
{
    struct tw_exec_list env = tw_exec_tree_list(question->tree, question->node->env);

    for (uint32_t i = 0; i < env.count; i++) {
        const char *entry = tw_exec_tree_text(question->tree, env.items[i]);

        if (tw_exec_store_state(&question->tree->store, env.items[i]) == TW_OK &&
            !tw_word_starts_with(entry, "LD_") && !tw_word_starts_with(entry, "LANGUAGE=") &&
            TW_ARRAY_ADD(&question->env, entry) < 0)
            return -ENOMEM;
    }
    return TW_ARRAY_ADD(&question->env, "LANGUAGE=C") < 0 ? -ENOMEM
                                                          : TW_ARRAY_ADD(&question->env, NULL);
}

static int refuse(struct question *question, const char *reason, size_t length)
{
    tw_buffer_add(question->problem, reason, length);
    return -EINVAL;
}

/* `fatal` is in the line of its error output that says that it gave up. */
static int run(struct question *question, parse_line *parse, struct parser *parser,
               const char *fatal)
{
    add_argument(question, NULL);
    if (question->graph->failed)
        return -ENOMEM;

    struct sandboxed command = {question->program,
                                tw_exec_tree_text(question->tree, question->node->cwd),
                                question->argv.items, question->env.items};
    tw_buffer_clear(&question->errors);

    int error = sandbox_run(&command, parse, parser, &question->errors);
    const char *errors = tw_buffer_string(&question->errors), *line = strstr(errors, fatal);
    if (error == -ENOMEM || question->graph->failed)
        return -ENOMEM;
    if (error < 0) {
        line = error == -EOPNOTSUPP ? "this kernel has no Landlock to keep it from writing"
                                    : strerror(-error);
        return refuse(question, line, strlen(line));
    }
    while (line && line > errors && line[-1] != '\n')
        line--;
    return line ? refuse(question, line, strcspn(line, "\n")) : 0;
}

static int ask_make(struct question *question)
{
    /* Even under -n, make runs some recipes. With `sh -n` they do nothing. */
    static const char *const ours[] = {
        "-npBk", "-j1", "--trace", "--no-print-directory", "--eval=%: override .SHELLFLAGS := -nc",
        NULL,
    };
    struct tw_exec_list args = tw_exec_tree_list(question->tree, question->node->argv);
    struct parser parser = {.graph = question->graph};
    bool has_ours = false;

    for (uint32_t i = 0; i <= args.count; i++) {
        const char *arg = i < args.count ? tw_exec_tree_text(question->tree, args.items[i]) : NULL;

        if (!has_ours && (!arg || strcmp(arg, "--") == 0)) {
            add_arguments(question, ours);
            has_ours = true;
        }
        if (arg)
            add_argument(question, arg);
    }

    int error = run(question, parse_make_line, &parser, ".  Stop.");
    if (error == 0 && (!parser.is_whole || !question->graph->directory))
        error = refuse(question, "it printed no database", strlen("it printed no database"));
    parser_finish(&parser);
    return error;
}

/* Starts a command line with the run's own -C and -f, and works out its directory. */
static int begin_ninja_arguments(struct question *question)
{
    struct tw_exec_list args = tw_exec_tree_list(question->tree, question->node->argv);
    const char *folder = ".", *file = "build.ninja";
    struct tw_buffer directory = {0};

    for (uint32_t i = 1; i < args.count; i++) {
        const char *arg = tw_exec_tree_text(question->tree, args.items[i]);

        if (arg[0] == '-' && (arg[1] == 'C' || arg[1] == 'f'))
            *(arg[1] == 'C' ? &folder : &file) =
                arg[2] || i + 1 == args.count ? arg + 2
                                              : tw_exec_tree_text(question->tree, args.items[++i]);
    }
    add_arguments(question,
                  (const char *[]){"ninja", "-n", "-v", "-C", folder, "-f", file, "-t", NULL});
    tw_place_add_absolute(&directory, tw_exec_tree_text(question->tree, question->node->cwd),
                          folder);
    question->graph->directory =
        directory.failed ? NULL : realpath(tw_buffer_string(&directory), NULL);

    int error = question->graph->directory
                    ? 0
                    : refuse(question, "its folder is gone", strlen("its folder is gone"));
    tw_buffer_finish(&directory);
    return error;
}

static int run_ninja_tool(struct question *question, uint32_t common, const char *tool,
                          const char *argument, parse_line *parse, struct parser *parser)
{
    question->argv.count = common;
    add_arguments(question, (const char *[]){tool, argument, NULL});
    return run(question, parse, parser, "ninja: error: ");
}

static int query_targets(struct question *question, uint32_t common, struct parser *parser)
{
    int error = 0;

    for (uint32_t next = 0; error == 0 && next < parser->found.count;) {
        question->argv.count = common;
        add_argument(question, "query");
        for (size_t bytes = 0; next < parser->found.count && bytes < QUERY_BYTES; next++) {
            const char *name = graph_name(question->graph, parser->found.items[next]);

            add_argument(question, name);
            bytes += strlen(name) + 1 + sizeof(name);
        }
        error = run(question, parse_ninja_query_line, parser, "ninja: error: ");
    }
    return error;
}

static int ask_ninja(struct question *question)
{
    struct parser parser = {.graph = question->graph};
    int error = begin_ninja_arguments(question);
    uint32_t common = question->argv.count;

    if (error == 0)
        error =
            run_ninja_tool(question, common, "targets", "all", parse_ninja_targets_line, &parser);
    if (error == 0)
        error = query_targets(question, common, &parser);
    if (error == 0)
        error = run_ninja_tool(question, common, "deps", NULL, parse_ninja_deps_line, &parser);
    parser.found.count = 0;
    if (error == 0)
        error = run_ninja_tool(question, common, "clean", "-g", parse_ninja_clean_line, &parser);
    for (uint32_t i = 0; error == 0 && i < parser.found.count; i++)
        ask_depfile(question->graph, graph_path(question->graph, parser.found.items[i]), false);
    parser_finish(&parser);
    return error;
}

int ask_for_graph(struct graph *graph, const struct tw_exec_tree *tree, uint32_t index,
                  bool is_live, struct tw_buffer *problem)
{
    static const char unknown[] = "its arguments or directory are not known in full";
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct question question = {.tree = tree, .node = node, .problem = problem, .graph = graph};
    int error = copy_environment(&question);

    question.program = tw_exec_tree_text(tree, is_live ? node->filename : node->program);
    if (error == 0 && (tw_exec_tree_list(tree, node->argv).state != TW_OK ||
                       tw_exec_tree_list(tree, node->argv).count == 0 ||
                       tw_exec_store_state(&tree->store, node->cwd) != TW_OK))
        error = refuse(&question, unknown, strlen(unknown));
    if (error == 0)
        error = ask_identify(tree, index) == TOOL_MAKE ? ask_make(&question) : ask_ninja(&question);
    TW_ARRAY_FINISH(&question.argv);
    TW_ARRAY_FINISH(&question.env);
    tw_buffer_finish(&question.errors);
    return graph->failed ? -ENOMEM : error;
}

void ask_depfile(struct graph *graph, const char *path, bool demotes)
{
    struct parser parser = {.graph = graph, .demotes = demotes};

    sandbox_read_file(path, parse_depfile_line, &parser);
    parser_finish(&parser);
}
