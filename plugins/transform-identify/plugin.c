/* The identify transform: adds the host to every event, and the container and unit of its cgroup.
 */
#include "cgroup_owner.h"
#include "this_host.h"

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/text/copy.h>

#include <errno.h>
#include <stdlib.h>

struct identifier {
    struct tw_host *host;
    struct tw_builder *builder;
    struct this_host machine;
    struct tw_idmap local_sources; /* by number: those that saw this machine */
    bool left_out_host;
};

static int identify_create(struct tw_host *host, void **instance)
{
    struct identifier *identifier = calloc(1, sizeof(*identifier));

    if (!identifier || !(identifier->builder = tw_builder_create())) {
        free(identifier);
        return -ENOMEM;
    }
    identifier->host = host;
    this_host_init(&identifier->machine);
    *instance = identifier;
    return 0;
}

static void identify_destroy(void *instance)
{
    struct identifier *identifier = instance;

    tw_builder_destroy(identifier->builder);
    tw_idmap_finish(&identifier->local_sources);
    free(identifier);
}

static void add_known(struct tw_builder *builder, const char *key, const char *text)
{
    if (*text)
        tw_build_string(builder, key, text);
}

static void add_owner(struct tw_builder *builder, const struct tw_message *message)
{
    struct cgroup_owner owner;
    const char *path;

    if (tw_value_bytes(tw_message_get(message, TW_FIELD_CGROUP), &path, NULL) != TW_OK)
        return;
    cgroup_owner_init(&owner, path);
    if ((*owner.container_id || *owner.pod_uid) && !tw_message_get(message, "container")) {
        tw_build_map(builder, "container");
        add_known(builder, "id", owner.container_id);
        add_known(builder, "runtime", owner.runtime);
        add_known(builder, "pod_uid", owner.pod_uid);
        tw_build_close(builder);
    }
    if (!tw_message_get(message, "unit"))
        add_known(builder, "unit", owner.unit);
}

static int identify_transform(void *instance, const struct tw_message *message,
                              const struct tw_message **replacement)
{
    struct identifier *identifier = instance;
    struct tw_builder *builder = identifier->builder;
    uint32_t source = tw_message_source(message);

    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return tw_idmap_put(&identifier->local_sources, source,
                            this_host_made(identifier->host, message));
    if (tw_message_class(message) != TW_CLASS_EVENT)
        return TW_PASS;
    tw_copy_begin(builder, message, NULL);
    if (tw_message_get(message, "host")) {
        /* A recording that was identified when it was made keeps what it says. */
    } else if (tw_idmap_get(&identifier->local_sources, source)) {
        tw_build_map(builder, "host");
        add_known(builder, "name", identifier->machine.name);
        add_known(builder, "boot_id", identifier->machine.boot_id);
        tw_build_close(builder);
    } else {
        identifier->left_out_host = true;
    }
    add_owner(builder, message);
    *replacement = tw_build_finish(builder);
    return *replacement ? TW_PASS : -errno;
}

static int identify_finish(void *instance)
{
    const struct identifier *identifier = instance;

    if (identifier->left_out_host)
        tw_sink_notice(identifier->host, TW_EVENT_WARNING,
                       "identify: no host was added to an input that is not known to be from this "
                       "machine and boot");
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM),
        .name = "identify",
        .summary = "Add the host, and the container and systemd unit of each exec.",
        .create = identify_create,
        .destroy = identify_destroy,
        .transform = identify_transform,
        .finish = identify_finish,
    };

    return index == 0 ? &plugin : NULL;
}
