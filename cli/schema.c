#include "schema.h"

#include "flags.h"
#include "schema_keys.h"
#include "usage_error.h"

#include <tracewire/sdk/text/json_writer.h>

#include <stdio.h>

static void write_reference(struct tw_buffer *out, const char *name)
{
    char reference[64];

    snprintf(reference, sizeof(reference), "#/definitions/%s", name);
    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "$ref", reference);
    tw_json_write_close(out, '}');
}

/* YAML reads on and off as booleans, which the loader takes for those words again. */
static void write_choices(struct tw_buffer *out, const char *choices)
{
    tw_json_write_open(out, NULL, '{');
    tw_json_write_open(out, "enum", '[');
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        tw_json_write_bytes(out, NULL, choices, length);
        if ((length == 2 && memcmp(choices, "on", 2) == 0) ||
            (length == 3 && memcmp(choices, "off", 3) == 0))
            tw_json_write_bool(out, NULL, length == 2);
    }
    tw_json_write_close(out, ']');
    tw_json_write_close(out, '}');
    write_reference(out, "variable");
}

static void write_option(struct tw_buffer *out, const struct tw_option *option, const char *prefix)
{
    static const char *const definitions[] = {
        [TW_OPTION_BOOL] = "switch", [TW_OPTION_INT] = "integer", [TW_OPTION_SIZE] = "size",
        [TW_OPTION_STRING] = "text", [TW_OPTION_LIST] = "texts",  [TW_OPTION_MAP] = "map",
    };
    struct tw_buffer text = {0};

    tw_buffer_printf(&text, "%s%s", prefix, option->name);
    tw_json_write_open(out, tw_buffer_string(&text), '{');
    tw_buffer_clear(&text);
    if (*prefix)
        tw_buffer_printf(&text, "The opposite of %s.", option->name);
    else if (option->default_value && *option->default_value)
        tw_buffer_printf(&text, "%s Default: %s.", option->help, option->default_value);
    else
        tw_buffer_add_string(&text, option->help);
    tw_json_write_string(out, "description", tw_buffer_string(&text));
    tw_json_write_open(out, "anyOf", '[');
    if (option->type == TW_OPTION_CHOICE)
        write_choices(out, option->value_name);
    else
        write_reference(out, definitions[option->type]);
    tw_json_write_close(out, ']');
    tw_json_write_close(out, '}');
    out->failed |= text.failed;
    tw_buffer_finish(&text);
}

/* If a stage names this plugin, then its options are these. */
static void write_rule(struct tw_buffer *out, const struct tw_plugin *plugin)
{
    const char *role = role_word(plugin->role);

    tw_json_write_open(out, NULL, '{');
    tw_buffer_printf(out,
                     "\"if\":{\"required\":[\"%s\"],\"properties\":{\"%s\":{\"const\":\"%s\"}}},"
                     "\"then\":{\"properties\":{\"options\":{\"additionalProperties\":false",
                     role, role, plugin->name);
    tw_json_write_open(out, "properties", '{');
    for (size_t i = 0; i < plugin->option_count; i++) {
        write_option(out, &plugin->options[i], "");
        if (plugin->options[i].type == TW_OPTION_BOOL)
            write_option(out, &plugin->options[i], "no-");
    }
    tw_buffer_add_string(out, "}}}}}");
}

static void write_name(struct tw_buffer *out, const struct tw_plugin *plugin)
{
    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "const", plugin->name);
    tw_json_write_string(out, "description", plugin->summary);
    tw_json_write_close(out, '}');
}

/* Writes the definition ROLE-SUFFIX: a list under `keyword`, with an item for each plugin. */
static void write_definition(struct tw_buffer *out, struct tw_pipeline *pipeline, uint32_t role,
                             const char *suffix, const char *keyword,
                             void (*write_item)(struct tw_buffer *, const struct tw_plugin *))
{
    const char *name;

    tw_buffer_printf(out, ",\n    \"%s-%s\": {\"%s\": [", role_word(role), suffix, keyword);
    if (write_item == write_name)
        write_reference(out, "variable");
    else
        tw_json_write_bool(out, NULL, true);
    for (size_t i = 0; (name = tw_pipeline_plugin_name(pipeline, role, i)); i++) {
        const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, role, name);

        if (plugin)
            write_item(out, plugin);
    }
    tw_buffer_add_string(out, "]}");
}

int schema_print(struct tw_pipeline *pipeline)
{
    struct tw_buffer out = {0};
    /* The text ends with the closing braces of its definitions and of itself. */
    size_t kept = strstr(schema_keys, "\n  }\n}") - schema_keys;
    bool failed;

    tw_buffer_add(&out, schema_keys, kept);
    FOR_EACH_ROLE (role) {
        write_definition(&out, pipeline, role, "name", "anyOf", write_name);
        write_definition(&out, pipeline, role, "options", "allOf", write_rule);
    }
    tw_buffer_add_string(&out, schema_keys + kept);
    fputs(tw_buffer_string(&out), stdout);
    failed = out.failed;
    tw_buffer_finish(&out);
    return failed ? usage_error("out of memory") : 0;
}
