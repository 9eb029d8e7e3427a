/*
 * A transform for a repository with one project in each folder. It gives each exec the field
 * `project`, from its working directory, and drops the execs that ran outside the repository.
 *
 *   cc -shared -fPIC -o transform-project.so project.c $(pkg-config --cflags --libs tracewire)
 *   tracewire json --plugin-dir . --transform project --project.root "$PWD" -o out.jsonl -- make
 */
#include <tracewire/plugin.h>

#include <errno.h>
#include <string.h>

/* Without a create callback, the instance is the host. */
static int project_transform(void *host, const struct tw_message *message,
                             const struct tw_message **replacement)
{
    const char *root = tw_host_option_string(host, "root"), *cwd;
    size_t length = strlen(root);
    struct tw_builder *builder;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
        tw_value_bytes(tw_message_get(message, TW_FIELD_CWD), &cwd, NULL) != TW_OK)
        return TW_PASS;
    if (strncmp(cwd, root, length) != 0 || (cwd[length] && cwd[length] != '/'))
        return TW_DROP;
    if (!cwd[length])
        return TW_PASS;

    /* Other sinks may hold the same message, so a change means a copy. */
    builder = tw_builder_create();
    if (!builder)
        return -ENOMEM;
    tw_build_begin_from(builder, message);
    for (const struct tw_value *field = tw_value_first(tw_message_fields(message)); field;
         field = tw_value_next(field))
        tw_build_copy(builder, tw_value_key(field, NULL), field);
    tw_build_bytes(builder, "project", cwd + length + 1, strcspn(cwd + length + 1, "/"));
    *replacement = tw_build_finish(builder);
    tw_builder_destroy(builder);
    return *replacement ? TW_PASS : -ENOMEM;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option options[] = {
        TW_OPTION(STRING, "root", "DIR", "/src", "The repository, without a slash at the end."),
    };
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM),
        .name = "project",
        .summary = "Name each exec's project, and drop those outside the repository.",
        .options = options,
        .option_count = 1,
        .transform = project_transform,
    };

    return index == 0 ? &plugin : NULL;
}
