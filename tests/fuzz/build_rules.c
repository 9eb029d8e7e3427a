/* Fuzzes sink-deps' readers of what make and ninja print, and of depfiles. */
#include "answers/build/parse.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static parse_line *const readers[] = {
        parse_make_line,        parse_depfile_line,      parse_ninja_targets_line,
        parse_ninja_query_line, parse_ninja_compdb_line, parse_ninja_commands_line,
        parse_ninja_deps_line,  parse_ninja_clean_line,
    };
    struct graph graph = {0};

    for (size_t i = 0; i < TW_COUNT_OF(readers); i++) {
        struct parser parser = {.graph = &graph, .demotes = size % 2 && graph.targets.count > 1};

        for (size_t at = 0, end; at < size; at = end + 1) {
            for (end = at; end < size && data[end] != '\n';)
                end++;

            char *line = strndup((const char *)data + at, end - at);
            if (!line)
                abort();
            readers[i](&parser, line);
            free(line);
        }
        parse_ninja_join_outputs(&parser);
        parser_finish(&parser);
    }
    for (uint32_t i = 1; i < graph.targets.count; i++) {
        if (graph_find(&graph, graph_path(&graph, i)) != i)
            abort();
        graph_reaches(&graph, 1, i, size % 2 ? ORDERS : REBUILDS);
    }
    graph_finish(&graph);
    return 0;
}
