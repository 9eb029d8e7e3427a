/* A third party's backend, which sends numbered events, and parser, which sends one for each line.
 */
#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <tracewire/plugin.h>

#define MAGIC "flood\n"

static const struct tw_option options[] = {
    TW_OPTION(INT, "count", "N", "1", "Send this many events of each kind."),
    TW_OPTION(LIST, "kind", "KIND", "trace-event", "Send events of this kind."),
    TW_OPTION(INT, "pause", "N", "0", "Time them, and pause this many microseconds after each."),
    TW_OPTION(BOOL, "wait", NULL, NULL, "Then wait to be stopped."),
    TW_OPTION(BOOL, "fail", NULL, NULL, "Then fail."),
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void send_clock(struct tw_host *host, struct tw_builder *builder)
{
    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE);
    tw_build_int(builder, TW_FIELD_WALL_OFFSET_NS,
                 read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC));
    tw_source_send(host, tw_build_finish(builder));
}

static int backend_run(void *instance)
{
    struct tw_host *host = instance;
    struct tw_builder *builder = tw_builder_create();
    bool is_paced = tw_host_option_int(host, "pause");
    const char *kind;

    if (!builder)
        return -ENOMEM;
    if (is_paced)
        send_clock(host, builder);
    for (int64_t i = 0; i < tw_host_option_int(host, "count") && !tw_source_stopping(host); i++) {
        for (const struct tw_value *item = tw_value_first(tw_host_option(host, "kind"));
             tw_value_bytes(item, &kind, NULL) == TW_OK; item = tw_value_next(item)) {
            tw_build_begin(builder, TW_CLASS_EVENT, kind);
            if (is_paced)
                tw_build_time(builder, read_clock(CLOCK_MONOTONIC));
            tw_build_int(builder, "number", i);
            tw_source_send(host, tw_build_finish(builder));
        }
        if (is_paced) {
            tw_source_flush(host);
            usleep(tw_host_option_int(host, "pause"));
        }
    }
    tw_builder_destroy(builder);
    tw_source_flush(host);
    while (tw_host_option_int(host, "wait") && !tw_source_next_request(host) &&
           !tw_source_stopping(host) && !tw_source_command_ended(host, NULL))
        poll(NULL, 0, -1);
    return tw_host_option_int(host, "fail") ? tw_host_fail(host, -EIO, "the flood fails") : 0;
}

static int parser_probe(void *instance, struct tw_input *input)
{
    const int64_t length = sizeof(MAGIC) - 1;
    const char *data;

    (void)instance;
    return tw_input_peek(input, length, &data) >= length && memcmp(data, MAGIC, length) == 0 ? 100
                                                                                             : 0;
}

static int parser_run(void *instance)
{
    struct tw_input *input = tw_source_input(instance);
    const char *data, *end;
    int64_t have;

    for (size_t want = 1; (have = tw_input_peek(input, want, &data)) >= (int64_t)want;) {
        end = memchr(data, '\n', have);
        want = end ? 1 : have + 1;
        if (end) {
            tw_source_notice(instance, TW_EVENT_INFO, 0, "%.*s", (int)(end - data), data);
            tw_input_consume(input, end - data + 1);
        }
    }
    return have < 0 ? (int)have : 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugins[] = {
        {TW_PLUGIN_HEAD(BACKEND), .name = "flood", .options = options,
         .option_count = sizeof(options) / sizeof(*options), .run = backend_run},
        {TW_PLUGIN_HEAD(PARSER), .name = "flood", .probe = parser_probe, .run = parser_run},
    };

    return index < 2 ? &plugins[index] : NULL;
}
