/* The redact transform: what --redact does, at any place in a pipeline. */
#include <tracewire/plugin.h>

#include <errno.h>

static const struct tw_option options[] = {
    TW_OPTION(
        LIST, "names", "PATTERN", TW_REDACT_SECRETS,
        "Hide the values of such names; @secrets stands for all that looks like a credential."),
};

static int redact_create(struct tw_host *host, void **instance)
{
    struct tw_redactor *redactor = tw_redactor_create();
    const struct tw_value *name = tw_value_first(tw_host_option(host, "names"));
    const char *pattern = "";
    int error = redactor ? 0 : -ENOMEM;

    for (; !error && tw_value_bytes(name, &pattern, NULL) == TW_OK; name = tw_value_next(name))
        error = tw_redactor_add(redactor, pattern);
    if (!error) {
        *instance = redactor;
        return 0;
    }
    tw_redactor_destroy(redactor);
    if (error == -EINVAL)
        return tw_host_fail_option(host, "names", "takes a pattern such as '*TOKEN*', or @secrets");
    return error;
}

static void redact_destroy(void *instance)
{
    tw_redactor_destroy(instance);
}

static int redact_transform(void *instance, const struct tw_message *message,
                            const struct tw_message **replacement)
{
    *replacement = tw_redactor_apply(instance, message);
    return *replacement ? TW_PASS : -errno;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM),  .name = "redact",
        .summary = "Hide secrets.", .options = options,
        .option_count = 1,          .create = redact_create,
        .destroy = redact_destroy,  .transform = redact_transform,
    };

    return index == 0 ? &plugin : NULL;
}
