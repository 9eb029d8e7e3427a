#include "yaml/yaml_file.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_FILE_SIZE (1 << 20)
/* libyaml takes quadratic time in each of these two. */
#define MAX_DEPTH   16
#define MAX_ANCHORS 256
/* With every alias expanded: bytes of text, and 16 for each value. */
#define MAX_EXPANDED_SIZE (4 << 20)

struct file {
    const char *path;
    char *text;
    size_t size;
    struct error *error;
};

struct place yaml_file_place(const char *path, yaml_mark_t mark)
{
    return (struct place){path, mark.line + 1, mark.column + 1};
}

static int fail(const struct file *file, yaml_mark_t mark, const char *what)
{
    file->error->place = yaml_file_place(file->path, mark);
    return error_set(file->error, -EINVAL, "%s", what);
}

/* What pasting tends to leave, and is hard to see, on the line of a problem or the one before. */
static const char *find_hint(const struct file *file, size_t problem_line)
{
    static const struct {
        const char *text;
        const char *hint;
    } hints[] = {
        {"\t", " (a tab is near; indent with spaces)"},
        {"\xc2\xa0", " (a no-break space is near)"},
        {"```", " (a Markdown fence is near)"},
    };
    size_t line = 0;

    for (size_t i = 0; i < file->size && line <= problem_line; line += file->text[i++] == '\n') {
        for (size_t j = 0; line + 1 >= problem_line && j < TW_COUNT_OF(hints); j++) {
            size_t length = strlen(hints[j].text);

            if (length <= file->size - i && memcmp(file->text + i, hints[j].text, length) == 0)
                return hints[j].hint;
        }
    }
    return "";
}

static int explain(const struct file *file, const yaml_parser_t *parser)
{
    yaml_mark_t mark = parser->problem_mark;

    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return error_no_memory(file->error);
    /* The reader, which finds bad encodings, knows only the offset. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
        mark.line += file->text[i] == '\n';
        mark.column = file->text[i] == '\n' ? 0 : mark.column + 1;
    }
    file->error->place = yaml_file_place(file->path, mark);
    return error_set(file->error, -EINVAL, "not valid YAML: %s%s%s%s", parser->problem,
                     parser->context ? " " : "", parser->context ? parser->context : "",
                     find_hint(file, mark.line));
}

static bool has_anchor(const yaml_event_t *event)
{
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

static int check_events(const struct file *file, yaml_parser_t *parser)
{
    int depth = 0, anchors = 0, documents = 0, result = 0;
    yaml_event_t event;

    for (bool ended = false; !ended && !result; yaml_event_delete(&event)) {
        if (!yaml_parser_parse(parser, &event))
            return explain(file, parser);
        ended = event.type == YAML_STREAM_END_EVENT;
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        anchors += has_anchor(&event);
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        if (depth > MAX_DEPTH)
            result = fail(file, event.start_mark, "nested more than 16 deep");
        else if (anchors > MAX_ANCHORS)
            result = fail(file, event.start_mark, "more than 256 anchors");
        else if (documents > 1)
            result = fail(file, event.start_mark, "a second document; a file holds one pipeline");
        else if (ended && !documents)
            result = fail(file, (yaml_mark_t){0}, "the file is empty");
    }
    return result;
}

/* Takes a node's expanded size from the budget. False once that is spent, or in a cycle. */
static bool fits(yaml_document_t *document, int index, int depth, long *budget)
{
    const yaml_node_t *node = yaml_document_get_node(document, index);
    bool fitted = depth <= 2 * MAX_DEPTH;

    *budget -= 16 + (node->type == YAML_SCALAR_NODE ? (long)node->data.scalar.length : 0);
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             fitted && item < node->data.sequence.items.top; item++)
            fitted = fits(document, *item, depth + 1, budget);
    } else if (node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             fitted && pair < node->data.mapping.pairs.top; pair++)
            fitted = fits(document, pair->key, depth + 1, budget) &&
                     fits(document, pair->value, depth + 1, budget);
    }
    return fitted && *budget >= 0;
}

static int load_document(const struct file *file, yaml_parser_t *parser, yaml_document_t *document)
{
    long budget = MAX_EXPANDED_SIZE;
    int result;

    if (!yaml_parser_load(parser, document))
        return explain(file, parser);
    if (fits(document, 1, 0, &budget))
        return 0;
    result = fail(file, yaml_document_get_root_node(document)->start_mark,
                  "with its aliases expanded, the pipeline is over the limit of 4 MiB");
    yaml_document_delete(document);
    return result;
}

/* One pass over the text: the check if there is no document to fill, else the loading. */
static int parse(const struct file *file, yaml_document_t *document)
{
    yaml_parser_t parser;
    int result;

    if (!yaml_parser_initialize(&parser))
        return error_no_memory(file->error);
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->text, file->size);
    result = document ? load_document(file, &parser, document) : check_events(file, &parser);
    yaml_parser_delete(&parser);
    return result;
}

static int read_text(struct file *file)
{
    FILE *stream = strcmp(file->path, "-") == 0 ? stdin : fopen(file->path, "re");
    int error;

    if (stream && (file->text = malloc(MAX_FILE_SIZE + 1)))
        file->size = fread(file->text, 1, MAX_FILE_SIZE + 1, stream);
    error = !file->text || ferror(stream) ? errno : 0;
    if (stream && stream != stdin)
        fclose(stream);
    if (error)
        return error_set(file->error, -EINVAL, "cannot read %s: %s", file->path, strerror(error));
    if (file->size > MAX_FILE_SIZE)
        return fail(file, (yaml_mark_t){0}, "the file is over the limit of 1 MiB");
    return 0;
}

int yaml_file_read(const char *path, yaml_document_t *document, struct error *error)
{
    struct file file = {.path = path, .error = error};
    int result = read_text(&file);

    if (!result && file.text)
        result = parse(&file, NULL);
    if (!result && file.text)
        result = parse(&file, document);
    free(file.text);
    return result;
}
