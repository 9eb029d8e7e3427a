#include "trace_context.h"

#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

int trace_context_init(struct trace_context *context)
{
    *context = (struct trace_context){0};
    if (getentropy(context->trace_id, sizeof(context->trace_id)) < 0 ||
        getentropy(&context->seed, sizeof(context->seed)) < 0)
        return -errno;
    return 0;
}

static void read_hex(uint8_t *bytes, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)strtol((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
}

/* It reads VERSION-TRACE-PARENT-FLAGS. A version after 00 may go on, and an id of zeros is invalid.
 */
int trace_context_join(struct trace_context *context, const char *parent, const char *state)
{
    static const char form[] = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
    const char *trace, *span, *rest;

    parent += strspn(parent, " \t");
    for (size_t i = 0; form[i]; i++) {
        if (!parent[i] || !strchr(form[i] == '-' ? "-" : "0123456789abcdef", parent[i]))
            return -EINVAL;
    }
    trace = parent + 3;
    span = trace + 33;
    rest = parent + strlen(form);
    if (strncmp(parent, "ff", 2) == 0 || strspn(trace, "0") == 32 || strspn(span, "0") == 16 ||
        (rest[strspn(rest, " \t\r\n")] && (*rest != '-' || strncmp(parent, "00", 2) == 0)))
        return -EINVAL;
    read_hex(context->trace_id, sizeof(context->trace_id), trace);
    read_hex(context->parent_id, sizeof(context->parent_id), span);
    context->has_parent = true;
    if (state && strlen(state) < sizeof(context->state))
        memcpy(context->state, state, strlen(state) + 1);
    return 0;
}

int64_t wall_time_ns(void)
{
    return tw_clock_now() + tw_clock_wall_offset();
}
