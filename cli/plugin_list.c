#include "plugin_list.h"

#include "flags.h"
#include "help_row.h"
#include "usage_error.h"

#include <stdio.h>
#include <string.h>

#define NAME_INDENT 12

void plugin_list_print_role(struct tw_pipeline *pipeline, uint32_t role)
{
    const char *name;

    printf("%c%ss:\n", *role_word(role) - 'a' + 'A', role_word(role) + 1);
    for (size_t i = 0; (name = tw_pipeline_plugin_name(pipeline, role, i)); i++) {
        const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, role, name);

        help_row_print(name, plugin ? plugin->summary : tw_pipeline_error(pipeline), NAME_INDENT);
    }
}

/* NAME, if `wanted` is ROLE-NAME for that role. */
static const char *name_after_role(const char *wanted, uint32_t role)
{
    size_t length = strlen(role_word(role));

    return strncmp(wanted, role_word(role), length) == 0 && wanted[length] == '-'
               ? wanted + length + 1
               : NULL;
}

static bool is_installed(struct tw_pipeline *pipeline, uint32_t role, const char *wanted)
{
    const char *name;
    size_t i = 0;

    while ((name = tw_pipeline_plugin_name(pipeline, role, i)) && strcmp(name, wanted) != 0)
        i++;
    return name != NULL;
}

static int print_one(struct tw_pipeline *pipeline, uint32_t role, const char *name, bool first)
{
    const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, role, name);

    if (!plugin)
        return pipeline_error(pipeline);
    printf("%s%s-%s: %s\n", first ? "" : "\n", role_word(role), name, plugin->summary);
    if (plugin->option_count)
        putchar('\n');
    help_row_print_options(plugin);
    return 0;
}

/* Of the errors for each role, the one that names a package or a near miss says most. */
static int explain_missing(struct tw_pipeline *pipeline, const char *wanted)
{
    static const char *const hints[] = {"package", "did you mean"};

    for (size_t i = 0; i < TW_COUNT_OF(hints); i++) {
        FOR_EACH_ROLE (role) {
            if (!tw_pipeline_find_plugin(pipeline, role, wanted) &&
                strstr(tw_pipeline_error(pipeline), hints[i]))
                return pipeline_error(pipeline);
        }
    }
    return usage_error("unknown plugin '%s'; 'tracewire plugins' lists them", wanted);
}

const struct tw_plugin *plugin_list_find(struct tw_pipeline *pipeline, const char *wanted)
{
    const struct tw_plugin *plugin = NULL;
    const char *name = NULL;
    uint32_t found = 0;

    FOR_EACH_ROLE (role) {
        if (found != TW_ROLE_SINK &&
            (is_installed(pipeline, role, wanted) || name_after_role(wanted, role))) {
            name = is_installed(pipeline, role, wanted) ? wanted : name_after_role(wanted, role);
            found = role;
        }
    }
    if (!found)
        explain_missing(pipeline, wanted);
    else if (!(plugin = tw_pipeline_find_plugin(pipeline, found, name)))
        pipeline_error(pipeline);
    return plugin;
}

int plugin_list_print(struct tw_pipeline *pipeline, const char *wanted)
{
    int shown = 0, status = 0;

    FOR_EACH_ROLE (role) {
        if (!wanted) {
            if (shown++)
                putchar('\n');
            plugin_list_print_role(pipeline, role);
        } else if (is_installed(pipeline, role, wanted)) {
            status |= print_one(pipeline, role, wanted, !shown++);
        } else if (name_after_role(wanted, role)) {
            status |= print_one(pipeline, role, name_after_role(wanted, role), !shown++);
        }
    }
    return shown ? status : explain_missing(pipeline, wanted);
}
