/* The explanation of one stretch, in both forms. */
#include "print.h"

/* The text adds up the parts beyond these, and those below one in a hundred. */
#define PARTS_SHOWN      8
#define LEAST_PART_SHARE 100

/* What the trace lacks is named only if it concerns this part of the stretch. */
#define LEAST_LACK_SHARE 20

static const char *const causes[] = {
    [DELAY_CAUSE_UNKNOWN] = "unknown", [DELAY_CAUSE_CPU] = "cpu",
    [DELAY_CAUSE_WORK] = "work",       [DELAY_CAUSE_IRQ] = "irq",
    [DELAY_CAUSE_TIMER] = "timer",     [DELAY_CAUSE_DISK] = "disk",
    [DELAY_CAUSE_NETWORK] = "network", [DELAY_CAUSE_THROTTLED] = "throttled",
};

static const struct {
    const char *unknown; /* follows the waiter's name */
    const char *needs;   /* what to record; NULL if nothing would help */
    const char *gain;
} lacks[DELAY_LACKS] = {
    [DELAY_LACKS_RECORDS] = {" did what the trace does not show", NULL, NULL},
    [DELAY_LACKS_TASKS] = {" is outside the pid filter", "--all-tasks",
                           "the tasks and interrupts that a pid filter hides"},
    [DELAY_LACKS_WAKERS] = {" slept, and its waker is not known", "sched:sched_waking",
                            "who woke a task"},
    [DELAY_LACKS_INTERRUPTS] = {"", "irq*,timer:hrtimer_expire_entry,block:block_rq_complete",
                                "which interrupt woke a task"},
    [DELAY_LACKS_TIMERS] = {" was runnable and its CPU idle: throttled, or a virtual CPU was held",
                            "timer:hrtimer_expire_entry", "whether a task was throttled"},
    [DELAY_LACKS_HOST] = {" was runnable and its CPU idle, as when a virtual CPU is held up", NULL,
                          NULL},
    [DELAY_LACKS_MEMORY] = {" waited for what lies too far back to be kept", NULL, NULL},
};

static bool is_needed(const struct delay_explanation *explanation, enum delay_lack lack)
{
    uint64_t ns = 0;

    for (uint32_t i = 0; i < explanation->parts.count; i++)
        ns += explanation->parts.items[i].lack == lack ? explanation->parts.items[i].ns : 0;
    return ns > 0 && ns >= delay_length(explanation->stretch) / LEAST_LACK_SHARE;
}

void add_why_caveats(struct tw_report *report, const struct delay_explanation *explanation)
{
    if (explanation->task && is_needed(explanation, DELAY_LACKS_MEMORY))
        tw_report_caveat(report, 1, "stretch",
                         "explained only in part, as it is too long for the history that is kept");
}

static void add_task(struct tw_report *report, const struct delay *delay, const char *before,
                     uint32_t task, const char *after)
{
    tw_buffer_add_string(&report->out, before);
    delay_print_task(report, delay_task(delay, task));
    tw_buffer_add_string(&report->out, after);
}

static void add_interrupt(struct tw_report *report, const struct delay *delay,
                          const struct delay_part *part)
{
    const char *name = tw_intern_get(&delay->names, part->interrupt, NULL);

    if (part->is_awaited)
        add_task(report, delay, "", part->waiter, " slept until ");
    tw_buffer_add_string(&report->out, part->interrupt ? "the interrupt " : "an interrupt");
    if (part->interrupt)
        tw_report_traced(report, name, strlen(name));
    if (!part->is_awaited) {
        tw_report_say(report, TW_STYLE_PLAIN, " took CPU %d", part->cpu);
        add_task(report, delay, " from ", part->waiter, "");
    }
}

static void add_holder(struct tw_report *report, const struct delay *delay,
                       const struct delay_part *part)
{
    if (part->runner) {
        add_task(report, delay, "", part->runner, part->lack ? ", and perhaps others," : "");
        tw_report_say(report, TW_STYLE_PLAIN, " had CPU %d", part->cpu);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, "CPU %d came out of idle", part->cpu);
    }
    add_task(report, delay, " while ", part->waiter, " was runnable");
}

static void add_part(struct tw_report *report, const struct delay *delay,
                     const struct delay_part *part)
{
    static const char *const doings[] = {
        [DELAY_CAUSE_WORK] = " was running",
        [DELAY_CAUSE_TIMER] = " slept until a timer fired",
        [DELAY_CAUSE_DISK] = " waited for a disk",
        [DELAY_CAUSE_NETWORK] = " waited for the network",
        [DELAY_CAUSE_THROTTLED] = " had used up its CPU quota",
    };

    tw_report_say(report, TW_STYLE_PLAIN, "%s\t", causes[part->cause]);
    if (part->cause == DELAY_CAUSE_CPU)
        add_holder(report, delay, part);
    else if (part->cause == DELAY_CAUSE_IRQ)
        add_interrupt(report, delay, part);
    else if (!part->cause && part->lack == DELAY_LACKS_TASKS &&
             delay_task_is_followed(delay_task(delay, part->waiter)))
        add_task(report, delay, "", part->waiter,
                 " was runnable, and the pid filter hides who had its CPU");
    else
        add_task(report, delay, "", part->waiter,
                 part->cause ? doings[part->cause] : lacks[part->lack].unknown);
    tw_buffer_add_char(&report->out, '\n');
}

static void add_share(struct tw_report *report, uint64_t ns, uint64_t whole_ns)
{
    tw_report_say(report, TW_STYLE_PLAIN, "%s\t%.1f%%\t", tw_describe_duration((int64_t)ns).text,
                  100.0 * (double)ns / (double)whole_ns);
}

static void add_parts(struct tw_report *report, const struct delay *delay,
                      const struct delay_explanation *explanation)
{
    uint64_t whole_ns = delay_length(explanation->stretch), rest_ns = whole_ns;
    uint32_t count = explanation->parts.count, shown = 0;
    uint32_t most = report->top == UINT32_MAX ? count : 1;

    while (most < count && most < PARTS_SHOWN &&
           explanation->parts.items[most].ns >= whole_ns / LEAST_PART_SHARE)
        most++;
    tw_report_table(report, "  >time\t>share\tcause\t");
    for (; shown < count && (shown < most || shown + 1 == count); shown++) {
        const struct delay_part *part = &explanation->parts.items[shown];

        add_share(report, part->ns, whole_ns);
        add_part(report, delay, part);
        rest_ns -= part->ns;
    }
    if (shown < count) {
        add_share(report, rest_ns, whole_ns);
        tw_report_say(report, TW_STYLE_PLAIN, "\t%u smaller parts\n", count - shown);
    }
    tw_report_close(report);
}

static void add_story(struct tw_report *report, const struct delay *delay,
                      const struct delay_explanation *explanation)
{
    static const char *const beginnings[] = {
        [DELAY_RUNNING] = "Interrupts took its CPU",
        [DELAY_RUNNABLE] = "It had been woken, and waited for a CPU",
        [DELAY_SLEEPING] = "It slept",
        [DELAY_BLOCKED] = "It was blocked",
        [DELAY_ENDED] = NULL,
    };
    const char *beginning =
        explanation->first.is_preempted ? "It was preempted" : beginnings[explanation->first.state];

    if (!beginning)
        return;
    tw_buffer_add_string(&report->out, beginning);
    for (uint32_t i = 0; i < explanation->chain_length; i++)
        add_task(report, delay, i ? ", which waited for " : " until woken by ",
                 explanation->chain[i], "");
    tw_buffer_add_string(
        &report->out, explanation->is_unfinished ? ", and had not run again at the end.\n" : ".\n");
}

void print_why_text(struct tw_report *report, const struct delay *delay,
                    const struct delay_explanation *explanation)
{
    tw_report_style(report, TW_STYLE_STRONG);
    delay_print_task(report, explanation->task);
    tw_report_say(report, TW_STYLE_STRONG, " did not run for %s from %s.",
                  tw_describe_duration((int64_t)delay_length(explanation->stretch)).text,
                  describe_time(explanation->stretch.start_ns).text);
    tw_buffer_add_char(&report->out, '\n');
    add_story(report, delay, explanation);
    if (explanation->parts.count)
        add_parts(report, delay, explanation);
    for (enum delay_lack lack = 0; lack < DELAY_LACKS; lack++) {
        if (!lacks[lack].needs || !is_needed(explanation, lack))
            continue;
        tw_buffer_add_string(&report->out, "Record with ");
        tw_buffer_add_string(&report->out, *lacks[lack].needs == '-' ? "" : "--events ");
        tw_report_quoted(report, lacks[lack].needs, strlen(lacks[lack].needs));
        tw_report_say(report, TW_STYLE_PLAIN, " to see %s.\n", lacks[lack].gain);
    }
}

static void json_part(struct tw_buffer *out, const struct delay *delay,
                      const struct delay_part *part)
{
    tw_json_write_open(out, NULL, '{');
    tw_json_write_uint(out, "ns", part->ns);
    tw_json_write_string(out, "cause", causes[part->cause]);
    if (part->runner)
        json_task(out, delay_task(delay, part->runner));
    if (part->runner && part->lack)
        tw_json_write_bool(out, "probable", true);
    if (part->interrupt)
        tw_json_write_string(out, "name", tw_intern_get(&delay->names, part->interrupt, NULL));
    if (part->cpu >= 0)
        tw_json_write_int(out, "cpu", part->cpu);
    tw_json_write_open(out, "waiter", '{');
    json_task(out, delay_task(delay, part->waiter));
    tw_json_write_close(out, '}');
    tw_json_write_close(out, '}');
}

void print_why_json(struct tw_buffer *out, const struct delay *delay,
                    const struct delay_explanation *explanation)
{
    if (!explanation->task) {
        tw_json_write_null(out, "explanation");
        return;
    }
    tw_json_write_open(out, "explanation", '{');
    json_task(out, explanation->task);
    tw_json_write_int(out, "start_ns", explanation->stretch.start_ns);
    tw_json_write_uint(out, "duration_ns", delay_length(explanation->stretch));
    if (explanation->is_unfinished)
        tw_json_write_bool(out, "unfinished", true);
    tw_json_write_open(out, "chain", '[');
    for (uint32_t i = 0; i < explanation->chain_length; i++) {
        tw_json_write_open(out, NULL, '{');
        json_task(out, delay_task(delay, explanation->chain[i]));
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
    tw_json_write_open(out, "parts", '[');
    for (uint32_t i = 0; i < explanation->parts.count; i++)
        json_part(out, delay, &explanation->parts.items[i]);
    tw_json_write_close(out, ']');
    tw_json_write_open(out, "needs", '[');
    for (enum delay_lack lack = 0; lack < DELAY_LACKS; lack++) {
        if (lacks[lack].needs && is_needed(explanation, lack))
            tw_json_write_string(out, NULL, lacks[lack].needs);
    }
    tw_json_write_close(out, ']');
    tw_json_write_close(out, '}');
}
