#include "runtime/control/progress.h"

#include "runtime/io/input.h"

#include <tracewire/sdk/base/clock.h>

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY (500 * TW_MILLISECOND)
#define INTERVAL    (100 * TW_MILLISECOND)
/* Inputs of this size show progress at once. */
#define LARGE_INPUT (32 << 20)
/* A parser that has read no more than this has probably turned to pread, which is not counted. */
#define PROBED_BYTES (256 << 10)

/* Adds up the inputs' sizes and how much of them is read. The size is 0 if any has none. */
static uint64_t measure_inputs(const struct run *run, uint64_t *read)
{
    uint64_t size = 0;

    *read = 0;
    for (size_t i = 0; i < run->source_count; i++) {
        const struct tw_host *host = run->sources[i].host;
        const struct tw_input *input = host->pieces.count ? NULL : host->input;

        if (!input || !S_ISREG(input_status(input)->st_mode))
            return 0;
        size += input_status(input)->st_size;
        *read += input_bytes_read(input);
    }
    return size;
}

void progress_start(struct run *run)
{
    const char *term = getenv("TERM");
    uint64_t read;

    for (size_t i = 0; i < run->source_count; i++) {
        if (source_is_backend(&run->sources[i]))
            return;
    }
    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].host->plugin->flags & TW_SINK_OWNS_TERMINAL || run->sinks[i].queue)
            return;
    }
    if (isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0))
        run->progress.due =
            tw_clock_now() + (measure_inputs(run, &read) < LARGE_INPUT ? FIRST_DELAY : 0);
}

/* Whether a sink has text for the terminal, or for a pipe that may lead there. */
static bool screen_is_wanted(const struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        const struct tw_output *output = &run->sinks[i].output;

        if (run->sinks[i].has_output && output->size && !S_ISREG(output->file.status.st_mode) &&
            (!S_ISCHR(output->file.status.st_mode) || isatty(output->file.fd)))
            return true;
    }
    return false;
}

void progress_update(struct run *run, int64_t now)
{
    pid_t foreground;
    uint64_t read, size;
    char share[32] = "";

    if (run->progress.due && screen_is_wanted(run)) {
        progress_erase(run);
        run->progress.due = 0;
    }
    if (!run->progress.due || now < run->progress.due)
        return;
    run->progress.due = now + INTERVAL;
    foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    size = measure_inputs(run, &read);
    if (read < size && read > PROBED_BYTES)
        snprintf(share, sizeof(share), " %" PRIu64 "%%,", read * 100 / size);
    fprintf(stderr, "tracewire: reading:%s %" PRIu64 " events\033[K\r", share, run->last_id);
    run->progress.is_shown = true;
}

void progress_erase(struct run *run)
{
    if (run->progress.is_shown)
        fputs("\r\033[K", stderr);
    run->progress.is_shown = false;
}
