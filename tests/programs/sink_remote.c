/*
 * A sink that lets a test send requests. Each packet on its socket is one: the kind, then KEY=VALUE
 * words, each ending in a NUL. When the socket closes, the sink fails, as an interface might.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <tracewire/plugin.h>
#include <unistd.h>

static void build_word(struct tw_builder *builder, char *key)
{
    char *value = strchr(key, '='), *end;
    *value++ = '\0';
    long number = strtol(value, &end, 10);
    if (strcmp(key, "pid") == 0)
        tw_build_pid(builder, (int32_t)number);
    else if (end != value && !*end)
        tw_build_int(builder, key, number);
    else if (strcmp(value, "True") == 0 || strcmp(value, "False") == 0)
        tw_build_bool(builder, key, *value == 'T');
    else
        tw_build_string(builder, key, value);
}

static int ready(void *host, int fd, int events)
{
    (void)events;
    char packet[1024];
    ssize_t length = read(fd, packet, sizeof packet);
    struct tw_builder *builder = length > 0 ? tw_builder_create() : NULL;
    if (!builder)
        return tw_host_fail(host, -EPIPE, "the test hung up");
    tw_build_begin(builder, TW_CLASS_REQUEST, packet);
    for (char *word = packet + strlen(packet) + 1, *next; word < packet + length; word = next) {
        next = word + strlen(word) + 1;
        build_word(builder, word);
    }
    int64_t id = tw_sink_request(host, 0, tw_build_finish(builder));
    tw_builder_destroy(builder);
    return write(fd, &id, sizeof id) == sizeof id ? 0 : tw_host_fail(host, -EPIPE, "no listener");
}

static int prepare(void *host)
{
    return fcntl((int)tw_host_option_int(host, "fd"), F_SETFD, FD_CLOEXEC);
}

static int start(void *host)
{
    return tw_sink_watch(host, (int)tw_host_option_int(host, "fd"), POLLIN);
}

static int ignore_message(void *host, const struct tw_message *message)
{
    (void)host;
    (void)message;
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option options[] = {TW_OPTION(INT, "fd", "N", NULL, "The socket.")};
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),    .flags = TW_SINK_CONTROLS,
        .name = "remote",        .summary = "Pass on a test's requests.",
        .options = options,      .option_count = 1,
        .prepare = prepare,      .start = start,
        .write = ignore_message, .ready = ready,
    };
    return index == 0 ? &plugin : NULL;
}
