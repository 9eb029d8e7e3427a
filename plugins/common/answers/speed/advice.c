/* A finding in words. */
#include "answers/speed/findings.h"

#include <tracewire/sdk/text/describe.h>

#include <inttypes.h>

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {"serial", "long-step", "repeated", "waiting"};

    return names[kind];
}

void finding_add_evidence(struct tw_buffer *out, const struct finding *finding)
{
    struct tw_description spent = tw_describe_duration((int64_t)finding->spent_ns);

    switch (finding->kind) {
    case FINDING_SERIAL:
        tw_buffer_printf(
            out, "ran %" PRIu32 " %s one at a time, for %s, though not all depend on each other.",
            finding->count, finding->is_script ? "commands" : "jobs", spent.text);
        break;
    case FINDING_LONG_STEP:
        tw_buffer_printf(out, "took %s on one core, and the rest of the build has to wait for it.",
                         spent.text);
        break;
    case FINDING_REPEATED:
        tw_buffer_printf(out, "ran %" PRIu32 " times with the same arguments, for %s in all.",
                         finding->count, spent.text);
        break;
    case FINDING_WAITING:
        tw_buffer_printf(
            out, finding->is_network ? "used the network, and was idle for %s" : "slept for %s",
            spent.text);
        if (finding->count > 1)
            tw_buffer_printf(out, " over %" PRIu32 " runs", finding->count);
        tw_buffer_add_char(out, '.');
        break;
    }
}

void finding_add_advice(struct tw_buffer *out, const struct finding *finding)
{
    if (finding->kind == FINDING_SERIAL && finding->is_script)
        tw_buffer_printf(out, "Run them side by side, as xargs -P%" PRIu32 " or a makefile would.",
                         finding->cores);
    else if (finding->kind == FINDING_SERIAL)
        tw_buffer_printf(out,
                         "Let it run jobs side by side, as with -j%" PRIu32
                         ". tracewire deps --check says whether that is safe.",
                         finding->cores);
    else if (finding->kind == FINDING_LONG_STEP)
        tw_buffer_add_string(
            out, "Split it, or make it faster. The saving is for a step of half the length.");
    else if (finding->kind == FINDING_REPEATED)
        tw_buffer_add_string(out, "If its result stays the same, run it once and keep that. In a "
                                  "makefile, assign with := and not with =.");
    else if (finding->is_network)
        tw_buffer_add_string(out,
                             "Keep what it fetches in a cache, or fetch it beside other work.");
    else
        tw_buffer_add_string(out, "Wait for the event itself, or take the sleep out.");
}
