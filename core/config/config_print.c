/* Writing a pipeline as the YAML that loads back into the same one. */
#include "pipeline/pipeline.h"
#include "plugin/option.h"

#include <tracewire/sdk/base/base64.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct printer {
    FILE *out;
    bool failed;
    const char *indent;   /* before the lines of options, on top of their usual indentation */
    bool doubles_dollars; /* where ${ would start a variable */
};

static bool is_utf8(const char *text)
{
    for (size_t length; *text; text += length) {
        length = utf8_length(text);
        if (!length)
            return false;
    }
    return true;
}

/* Whether every YAML reader takes it for this same string, unquoted, in a list too. */
static bool is_plain(const char *text)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ/_";
    const char *start = text + strspn(text, "-");
    bool flag;

    for (const char *each = text; *each; each++) {
        if (!strchr(letters, *each) && !strchr("0123456789-.+=", *each))
            return false;
    }
    return *start && strchr(letters, *start) && !parse_bool(text, &flag) &&
           strcasecmp(text, "null") != 0;
}

static void print_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (size_t length; *text; text += length) {
        unsigned code = (unsigned char)*text;

        length = utf8_length(text);
        if (length > 1)
            code &= 0x7fU >> length;
        for (size_t i = 1; i < length; i++)
            code = code << 6 | (text[i] & 0x3f);
        if (code == '"' || code == '\\')
            fprintf(out, "\\%c", code);
        else if (code < 0x20 || (code >= 0x7f && code < 0xa0) ||
                 (code >= 0x2028 && code <= 0x202e) || code == 0xfeff || code == 0xfffe ||
                 code == 0xffff)
            fprintf(out, "\\u%04x", code);
        else
            fwrite(text, 1, length, out);
    }
    fputc('"', out);
}

static void print_literal(struct printer *printer, const char *text)
{
    struct tw_buffer encoded = {0};

    if (is_plain(text)) {
        fputs(text, printer->out);
    } else if (is_utf8(text)) {
        print_quoted(printer->out, text);
    } else {
        tw_base64_encode(&encoded, text, strlen(text));
        fprintf(printer->out, "!!binary \"%s\"", tw_buffer_string(&encoded));
        printer->failed |= encoded.failed;
        tw_buffer_finish(&encoded);
    }
}

static void print_text(struct printer *printer, const char *text)
{
    struct tw_buffer doubled = {0};

    for (; *text; text++) {
        if (printer->doubles_dollars && text[0] == '$' && text[1] == '{')
            tw_buffer_add_char(&doubled, '$');
        tw_buffer_add_char(&doubled, *text);
    }
    print_literal(printer, tw_buffer_string(&doubled));
    printer->failed |= doubled.failed;
    tw_buffer_finish(&doubled);
}

/* Prints nothing for NULL. */
static void print_line(struct printer *printer, const char *key, const char *text)
{
    if (!text)
        return;
    fprintf(printer->out, "%s: ", key);
    print_text(printer, text);
    fputc('\n', printer->out);
}

static void print_list(struct printer *printer, const char *key, const struct strings *list)
{
    for (size_t i = 0; i < list->count; i++) {
        fprintf(printer->out, "%s%s", i ? "" : key, i ? ", " : ": [");
        print_text(printer, list->items[i]);
    }
    if (list->count)
        fputs("]\n", printer->out);
}

/* Starts a part of a filter, which is written on one line. */
static void begin_part(struct printer *printer, const char **separator, const char *part)
{
    fprintf(printer->out, "%s%s: [", *separator, part);
    *separator = ", ";
}

static void print_item(struct printer *printer, const char **comma, const char *text)
{
    fputs(*comma, printer->out);
    print_text(printer, text);
    *comma = ", ";
}

static void print_kinds(struct printer *printer, const char **separator, const char *part,
                        const struct kind_set *kinds, bool even_if_empty)
{
    const char *comma = "";

    if (!kinds->bits && !kinds->others.count && !even_if_empty)
        return;
    begin_part(printer, separator, part);
    if (kinds->bits == KIND_ALL)
        print_item(printer, &comma, "all");
    for (unsigned i = 0; kinds->bits != KIND_ALL && filter_name(i); i++) {
        if (kinds->bits & 1U << i)
            print_item(printer, &comma, filter_name(i));
    }
    for (uint32_t i = 0; i < kinds->others.count; i++)
        print_item(printer, &comma, kinds->others.items[i].name);
    fputc(']', printer->out);
}

static void print_expressions(struct printer *printer, const char **separator, const char *part,
                              const struct expressions *expressions)
{
    const char *comma = "";

    if (!expressions->count)
        return;
    begin_part(printer, separator, part);
    for (uint32_t i = 0; i < expressions->count; i++)
        print_item(printer, &comma, expressions->items[i]->text);
    fputc(']', printer->out);
}

static void print_filter(struct printer *printer, const char *indent, const struct filter *filter)
{
    const char *separator = "";

    if (filter_is_empty(filter))
        return;
    fprintf(printer->out, "%sfilter: {", indent);
    print_kinds(printer, &separator, "only", &filter->only, filter->has_only);
    print_kinds(printer, &separator, "include", &filter->include, false);
    print_kinds(printer, &separator, "exclude", &filter->exclude, false);
    print_expressions(printer, &separator, "where", &filter->selection.where);
    print_expressions(printer, &separator, "under", &filter->selection.under);
    fputs("}\n", printer->out);
}

/* Whether a later KEY=VALUE has the key of number `index`, which a YAML map cannot hold twice. */
static bool is_overridden(const struct strings *pairs, size_t index)
{
    size_t length = strcspn(pairs->items[index], "=") + 1;

    for (size_t i = index + 1; i < pairs->count; i++) {
        if (strncmp(pairs->items[i], pairs->items[index], length) == 0)
            return true;
    }
    return false;
}

static void print_pairs(struct printer *printer, const struct strings *pairs)
{
    fputs(":\n", printer->out);
    for (size_t i = 0; i < pairs->count; i++) {
        char *equals = strchr(pairs->items[i], '=');

        if (is_overridden(pairs, i))
            continue;
        *equals = '\0';
        fprintf(printer->out, "%s        ", printer->indent);
        print_literal(printer, pairs->items[i]);
        print_line(printer, "", equals + 1);
        *equals = '=';
    }
}

static void print_options(struct printer *printer, const struct tw_host *host)
{
    if (host->settings)
        fprintf(printer->out, "%s    options:\n", printer->indent);
    for (size_t i = 0; host->settings && i < host->plugin->option_count; i++) {
        const struct tw_option *option = &host->plugin->options[i];
        const struct strings *texts = &host->settings[i].texts;

        if (!texts->count)
            continue;
        fprintf(printer->out, "%s      %s", printer->indent, option->name);
        if (option->type == TW_OPTION_LIST)
            print_list(printer, "", texts);
        else if (option->type == TW_OPTION_MAP)
            print_pairs(printer, texts);
        else if (option->type == TW_OPTION_STRING || option->type == TW_OPTION_CHOICE)
            print_line(printer, "", texts->items[0]);
        else
            fprintf(printer->out, ": %s\n", texts->items[0]);
    }
}

static void print_transforms(struct printer *outer, const struct tw_pipeline *pipeline,
                             const struct tw_host *owner)
{
    struct printer printer = {outer->out, false, owner ? "    " : "", true};
    bool has_heading = false;

    for (size_t i = 0; i < pipeline->transforms.count; i++) {
        const struct tw_host *host = pipeline->transforms.items[i];

        if (host->owner != owner)
            continue;
        if (!has_heading)
            fprintf(printer.out, "%stransforms:\n", printer.indent);
        has_heading = true;
        fprintf(printer.out, "%s  - ", printer.indent);
        print_line(&printer, "transform", host->plugin->name);
        print_options(&printer, host);
    }
    outer->failed |= printer.failed;
}

static void print_policy(struct printer *printer, const struct sink_policy *policy)
{
    if (sink_policy_rotates(policy)) {
        fputs("    rotate: {", printer->out);
        if (policy->rotate_size)
            fprintf(printer->out, "size: %lld%s", (long long)policy->rotate_size,
                    policy->rotate_keep ? ", " : "");
        if (policy->rotate_keep)
            fprintf(printer->out, "keep: %u", policy->rotate_keep);
        fputs("}\n", printer->out);
    }
    print_line(printer, "    on-full", policy->drops ? "drop" : NULL);
    print_line(printer, "    on-error", policy->exits_on_error ? "exit" : NULL);
}

static void print_hosts(struct printer *printer, const char *key, const struct hosts *hosts)
{
    bool command_printed = false;

    fprintf(printer->out, "%s:\n", key);
    for (size_t i = 0; i < hosts->count; i++) {
        const struct tw_host *host = hosts->items[i];
        uint32_t role = host->plugin->role;

        fputs("  - ", printer->out);
        print_line(printer, role_name(role), host->plugin->name);
        print_line(printer, role == TW_ROLE_SINK ? "    output" : "    input", host->path);
        if (role == TW_ROLE_BACKEND && !command_printed)
            print_list(printer, "    command", &host->pipeline->command);
        command_printed |= role == TW_ROLE_BACKEND;
        print_policy(printer, &host->policy);
        print_filter(printer, "    ", &host->filter);
        print_options(printer, host);
        print_transforms(printer, host->pipeline, host);
    }
}

static void print_pipeline(struct printer *printer, const struct tw_pipeline *pipeline)
{
    static const char *const colors[] = {NULL, "always", "never"};

    fputs("version: 1\n", printer->out);
    print_line(printer, "until", pipeline->until_root_exit ? "root-exit" : NULL);
    print_line(printer, "user", pipeline->user_name);
    print_line(printer, "cwd", pipeline->cwd);
    print_line(printer, "color", colors[pipeline->color]);
    print_list(printer, "redact", &pipeline->redact);
    if (pipeline->channel_limit == SIZE_MAX)
        fputs("channel: {limit: unlimited}\n", printer->out);
    else if (pipeline->channel_limit != DEFAULT_CHANNEL_LIMIT)
        fprintf(printer->out, "channel: {limit: %zu}\n", pipeline->channel_limit);
    print_hosts(printer, "sources", &pipeline->sources);
    print_transforms(printer, pipeline, NULL);
    print_filter(printer, "", &pipeline->filter);
    print_hosts(printer, "sinks", &pipeline->sinks);
}

int tw_pipeline_print(struct tw_pipeline *pipeline, int fd)
{
    char *text = NULL;
    size_t size;
    struct printer printer = {.indent = ""};
    int result = pipeline_check_kinds(pipeline);

    if (result)
        return result;
    printer.out = open_memstream(&text, &size);
    if (!printer.out)
        return error_no_memory(&pipeline->error);
    print_pipeline(&printer, pipeline);
    printer.failed |= ferror(printer.out);
    if (fclose(printer.out) != 0 || printer.failed || !text)
        result = error_no_memory(&pipeline->error);
    else if (dprintf(fd, "%s", text) < 0)
        result =
            error_set(&pipeline->error, -errno, "cannot write the pipeline: %s", strerror(errno));
    free(text);
    return result;
}
