/* A run with one parser and no sink, thread or signal, so that a fuzzer can repeat it quickly. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "runtime/io/input.h"
#include "runtime/run/source.h"

const char *fuzz_file(const void *data, size_t size)
{
    static char path[32];
    static int fd = -1;

    if (fd < 0)
        fd = memfd_create("fuzz", MFD_CLOEXEC);
    if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return path;
}

static void link_all_sent(struct source *source)
{
    struct batch *batch;

    tw_source_flush(source->host);
    while (channel_receive(&source->run->channel, &batch) == 0 && batch) {
        for (size_t i = 0; i < batch->count; i++) {
            const struct tw_message *message = batch->messages[i];
            unsigned kind =
                message->message_class == TW_CLASS_EVENT ? filter_bit(message->kind) : 0;

            linker_apply(&source->linker, &batch->messages[i], kind, &source->run->last_id);
        }
        batch_destroy(batch);
    }
}

static void run_instance(struct tw_host *host)
{
    struct run run = {
        .pipeline = host->pipeline,
        .supervisor.wake_fd = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .echoed_kinds = KIND_ALL,
    };
    struct source source = {
        .run = &run, .host = host, .channel = &run.channel, .linker.keeps_ids = true};

    if (channel_init(&run.channel) < 0)
        abort();
    host->source = &source;
    if (host->plugin->probe)
        host->plugin->probe(host->instance, host->input);
    if (source_start(&source) >= 0) {
        host->plugin->run(host->instance);
        if (host->plugin->finish)
            host->plugin->finish(host->instance);
    }
    link_all_sent(&source);
    host->source = NULL;
    source_finish(&source);
    channel_finish(&run.channel);
}

void fuzz_run_parser(const struct tw_plugin *plugin, const char *path, const char *const *options)
{
    struct tw_pipeline pipeline = {0};
    struct tw_host *host = host_create(&pipeline, plugin, path);

    if (!host)
        abort();
    for (; options && *options; options += 2) {
        if (tw_pipeline_set_option(host, options[0], options[1]) < 0)
            abort();
    }
    host->input = input_create(host->path, &pipeline.error);
    if (!host->input || host_instantiate(host) < 0)
        abort();
    run_instance(host);
    host_destroy(host);
}
