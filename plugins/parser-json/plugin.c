/* parser-json: replays what sink-json recorded. */
#include "replay.h"

#include <tracewire/sdk/base/array.h>

#include <stdbool.h>
#include <string.h>

#define MIN_RECORD_SIZE 4096
#define MAX_RECORD_SIZE (1 << 30) /* a message holds at most 2 GiB */

/* How far a probe looks for the first record. */
#define PROBE_LIMIT 4096

static const struct tw_option options[] = {
    TW_OPTION(SIZE, OPTION_MAX_RECORD_SIZE, "SIZE", "128M",
              "Refuse a record that is larger than this."),
};

static int parser_create(struct tw_host *host, void **instance)
{
    int64_t limit = tw_host_option_int(host, OPTION_MAX_RECORD_SIZE);

    if (limit < MIN_RECORD_SIZE || limit > MAX_RECORD_SIZE)
        return tw_host_fail_option(host, OPTION_MAX_RECORD_SIZE, "it must be from 4K to 1G");
    *instance = host;
    return 0;
}

/*
 * Any text that starts like an object is claimed, since jq may have dropped the header or sorted
 * the keys, and since the replay says best what is wrong with it. For that reason UTF-16 is claimed
 * too.
 */
static int probe_start(struct tw_input *input)
{
    static const char skipped[] = " \t\r\n[\036\xef\xbb\xbf\xff\xfe"; /* with its NUL */
    bool in_object = false;
    const char *data;

    for (size_t at = 0; at < PROBE_LIMIT && tw_input_peek(input, at + 1, &data) > (int64_t)at;
         at++) {
        if (data[at] == '{' && !in_object)
            in_object = true;
        else if (!memchr(skipped, data[at], sizeof(skipped)))
            return in_object && data[at] == '"' ? 90 : 0;
    }
    return in_object ? 30 : 0;
}

/* Whether a record follows some other text, such as a shell prompt, in what has been read so far.
 */
static bool has_later_record(struct tw_input *input)
{
    static const char start[] = "\n{\"type\":\"";
    const char *data;
    int64_t length = tw_input_peek(input, 1, &data);

    return length > 0 &&
           memmem(data, length < PROBE_LIMIT ? (size_t)length : PROBE_LIMIT, start, strlen(start));
}

static int parser_probe(void *instance, struct tw_input *input)
{
    int score = probe_start(input);

    (void)instance;
    return score == 0 && has_later_record(input) ? 30 : score;
}

static int parser_run(void *instance)
{
    return replay_run(instance);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(PARSER),  .flags = TW_SOURCE_READS_PIECES,
        .name = "json",          .summary = "Replay a recording that the json sink wrote.",
        .options = options,      .option_count = TW_COUNT_OF(options),
        .create = parser_create, .probe = parser_probe,
        .run = parser_run,
    };

    return index == 0 ? &plugin : NULL;
}
