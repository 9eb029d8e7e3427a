/* The set transform: adds constant fields to every event. */
#include <tracewire/plugin.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/text/copy.h>
#include <tracewire/sdk/text/record.h>

#include <errno.h>
#include <stdlib.h>

struct setter {
    const struct tw_value *values;
    struct tw_builder *builder;
};

static const struct tw_option options[] = {
    TW_OPTION(MAP, "values", "KEY=VALUE", NULL, "Give every event this field."),
};

static void set_destroy(void *instance)
{
    tw_builder_destroy(((struct setter *)instance)->builder);
    free(instance);
}

static int set_create(struct tw_host *host, void **instance)
{
    const struct tw_value *values = tw_host_option(host, "values");
    struct setter *setter;

    if (!tw_value_count(values))
        return tw_host_fail(host, -EINVAL, "the transform set needs 'values': the fields to add");
    for (const struct tw_value *item = tw_value_first(values); item; item = tw_value_next(item)) {
        size_t length;
        const char *key = tw_value_key(item, &length);

        if (tw_record_key_is_envelope(TW_CLASS_EVENT, key, length) || tw_word_is_in(key, "by"))
            return tw_host_fail_option(host, "values", "'%s' is tracewire's own, and cannot be set",
                                       key);
    }
    if (tw_sink_skip_field(host, TW_ALL_FIELDS) < 0 || !(setter = malloc(sizeof(*setter))))
        return -ENOMEM;
    *setter = (struct setter){values, tw_builder_create()};
    if (!setter->builder) {
        set_destroy(setter);
        return -ENOMEM;
    }
    *instance = setter;
    return 0;
}

static int set_transform(void *instance, const struct tw_message *message,
                         const struct tw_message **replacement)
{
    const struct setter *setter = instance;

    if (tw_message_class(message) != TW_CLASS_EVENT)
        return TW_PASS;
    *replacement = tw_copy_with_fields(setter->builder, message, setter->values);
    return *replacement ? TW_PASS : -errno;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM),
        .name = "set",
        .summary = "Add constant fields to every event.",
        .options = options,
        .option_count = 1,
        .create = set_create,
        .destroy = set_destroy,
        .transform = set_transform,
    };

    return index == 0 ? &plugin : NULL;
}
