#include "answers/build/ask.h"

#include "answers/build/make_command.h"
#include "answers/build/sandbox.h"

#include <tracewire/sdk/exec/tools.h>
#include <tracewire/sdk/graph/places.h>

#include <unistd.h>

/* So many bytes of target names go to one `ninja -t query`. */
#define QUERY_BYTES 500000

static void add_argument(struct question *question, const char *argument)
{
    question->graph->failed |= TW_ARRAY_ADD(&question->argv, argument) < 0;
}

static void add_arguments(struct question *question, const char *const *arguments)
{
    while (*arguments)
        add_argument(question, *arguments++);
}

static int refuse(struct question *question, const char *reason)
{
    tw_buffer_add(&question->problem, reason, strcspn(reason, "\n"));
    return -EINVAL;
}

/* `fatal` is in the line of error output that says that it gave up. Without one, any failure is. */
static int run(struct question *question, parse_line *parse, struct parser *parser,
               const char *fatal)
{
    const struct tw_exec_node *node = question->node;
    struct tw_buffer errors = {0};

    add_argument(question, NULL);
    if (question->graph->failed || TW_ARRAY_ADD(&question->env, NULL) < 0)
        return -ENOMEM;

    struct sandboxed command = {
        tw_exec_tree_text(question->tree, question->is_live ? node->filename : node->program),
        tw_exec_tree_text(question->tree, node->cwd), question->argv.items, question->env.items,
        question->may_fork};
    int status = sandbox_run(&command, parse, parser, &errors);
    const char *text = tw_buffer_string(&errors), *line = fatal ? strstr(text, fatal) : NULL;

    while (line && line > text && line[-1] != '\n')
        line--;
    if (status < 0)
        line = status == -EOPNOTSUPP
                   ? "there is no Landlock or seccomp here to keep it from writing"
                   : strerror(-status);
    else if (status > 0 && !fatal)
        line = *text ? text : "it failed";
    status = status == -ENOMEM || question->graph->failed ? -ENOMEM
             : line                                       ? refuse(question, line)
                                                          : 0;
    tw_buffer_finish(&errors);
    return status;
}

static int ask_make(struct question *question)
{
    struct parser parser = {.graph = question->graph};

    make_command_add(question);

    int error =
        question->problem.length ? -EINVAL : run(question, parse_make_line, &parser, ".  Stop.");
    if (error == 0 && (!parser.is_whole || !question->graph->directory))
        error = refuse(question, "it printed no database");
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

    int error = question->graph->directory ? 0 : refuse(question, "its folder is gone");
    tw_buffer_finish(&directory);
    return error;
}

static int run_ninja_tool(struct question *question, uint32_t common, const char *tool,
                          const char *argument, parse_line *parse, struct parser *parser)
{
    question->argv.count = common;
    add_arguments(question, (const char *[]){tool, argument, NULL});
    return run(question, parse, parser, NULL);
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
        error = run(question, parse_ninja_query_line, parser, NULL);
    }
    return error;
}

/* compdb leaves out the statements without inputs. These come bare, one to a statement. */
static int ask_for_other_commands(struct question *question, uint32_t common, struct parser *parser)
{
    struct graph *graph = question->graph;
    size_t bytes = 0;

    question->argv.count = common;
    add_arguments(question, (const char *[]){"commands", "-s", "--", NULL});
    for (uint32_t i = 0; i < parser->found.count && bytes < QUERY_BYTES; i++) {
        uint32_t target = parser->found.items[i];

        if (!graph->targets.items[target].has_recipe || graph->targets.items[target].first_edge)
            continue;
        add_argument(question, graph_name(graph, target));
        graph->failed |= TW_ARRAY_ADD(&parser->words, target) < 0;
        bytes += strlen(graph_name(graph, target)) + 1 + sizeof(char *);
    }

    int error = bytes ? run(question, parse_ninja_commands_line, parser, NULL) : 0;
    for (uint32_t i = 0;
         i < parser->words.count && parser->words.count == parser->recipe_lines.count; i++)
        graph_add_line(graph, parser->words.items[i], parser->recipe_lines.items[i].key);
    return error;
}

static int ask_ninja(struct question *question)
{
    struct parser parser = {.graph = question->graph};
    int error = begin_ninja_arguments(question);
    uint32_t common = question->argv.count;

    /* Its tools run no command of a build file, but the program may be a script. */
    question->may_fork = true;
    for (char **entry = environ; error == 0 && *entry; entry++)
        error = TW_ARRAY_ADD(&question->env, *entry);
    if (error == 0)
        error =
            run_ninja_tool(question, common, "targets", "all", parse_ninja_targets_line, &parser);
    if (error == 0)
        error = query_targets(question, common, &parser);
    if (error == 0)
        error = run_ninja_tool(question, common, "compdb", NULL, parse_ninja_compdb_line, &parser);
    parse_ninja_join_outputs(&parser);
    if (error == 0)
        error = ask_for_other_commands(question, common, &parser);
    if (error == 0)
        error = run_ninja_tool(question, common, "deps", NULL, parse_ninja_deps_line, &parser);
    parser.found.count = 0;
    if (error == 0)
        error = run_ninja_tool(question, common, "clean", "-g", parse_ninja_clean_line, &parser);
    for (uint32_t i = 0; error == 0 && i < parser.found.count; i++)
        ask_depfile(question->graph, graph_path(question->graph, parser.found.items[i]), 0);
    parser_finish(&parser);
    return error;
}

int ask_for_graph(struct question *question)
{
    const struct tw_exec_tree *tree = question->tree;
    const struct tw_exec_node *node = question->node;
    struct tw_exec_list args = tw_exec_tree_list(tree, node->argv);
    int error = 0;

    /* The sandbox fills in the first entry. The tool must answer in English. */
    if (TW_ARRAY_ADD(&question->env, NULL) < 0 || TW_ARRAY_ADD(&question->env, "LANGUAGE=C") < 0)
        error = -ENOMEM;
    else if ((args.state != TW_OK && args.state != TW_REDACTED) || args.count == 0 ||
             tw_exec_store_state(&tree->store, node->cwd) != TW_OK)
        error = refuse(question, "its arguments or directory are not known in full");
    else if (tw_tool_is(tw_exec_tree_text(tree, node->program), TW_TOOL_NINJA))
        error = ask_ninja(question);
    else
        error = ask_make(question);
    TW_ARRAY_FINISH(&question->argv);
    TW_ARRAY_FINISH(&question->env);
    tw_intern_finish(&question->words);
    return question->graph->failed ? -ENOMEM : error;
}

void ask_depfile(struct graph *graph, const char *path, uint32_t demotes)
{
    struct parser parser = {.graph = graph, .demotes = demotes};

    sandbox_read_file(path, parse_depfile_line, &parser);
    parser_finish(&parser);
}
