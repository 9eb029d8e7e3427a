#include "kernel.h"

#include <inttypes.h>
#include <stdio.h>

static void add_row(struct tw_report *report, const struct kernel *kernel,
                    const struct tallies *tallies, const struct tally *tally)
{
    struct tw_buffer *out = &report->out;

    tw_buffer_printf(out, "%" PRIu64 "\t%.0f%%\t", tally->events,
                     100.0 * tally->events / kernel->events);
    if (tallies != &kernel->names && kernel->has_running_times)
        tw_buffer_printf(out, "%s\t",
                         tally->has_running ? tw_describe_duration(tally->running_ns).text : "-");
    if (tallies == &kernel->names)
        tw_report_traced(report, tally->name, strlen(tally->name));
    else if (tallies == &kernel->tasks)
        delay_print_task(report, delay_task(&kernel->delay, tally->scope));
    else
        tw_buffer_add_int(out, tally->number);
    tw_buffer_add_char(out, '\n');
}

static void add_table(struct tw_report *report, const struct kernel *kernel,
                      const struct tallies *tallies, const char *title, const char *subject)
{
    bool shows_time = tallies != &kernel->names && kernel->has_running_times;
    char columns[64];

    if (tallies->list.count == 0)
        return;
    snprintf(columns, sizeof(columns), "  >events\t>share\t%s%s", shows_time ? ">running\t" : "",
             subject);
    tw_report_heading(report, "%s", title);
    tw_report_table(report, columns);
    for (uint32_t i = 0; i < tw_report_limit(report, tallies->list.count); i++)
        add_row(report, kernel, tallies, &tallies->list.items[i]);
    tw_report_close(report);
    tw_report_more(report, 2, tallies->list.count);
}

void kernel_print_text(struct tw_report *report, const struct kernel *kernel)
{
    tw_report_count(report, kernel->events, "kernel event");
    if (kernel->has_times)
        tw_buffer_printf(&report->out, " in %s",
                         tw_describe_duration((uint64_t)kernel->last_ns - kernel->first_ns).text);
    tw_buffer_add_string(&report->out, ", from ");
    tw_report_count(report, kernel->tasks.list.count, "task");
    tw_buffer_add_string(&report->out, " on ");
    tw_report_count(report, kernel->cpus.list.count, "CPU");
    tw_buffer_add_char(&report->out, '\n');
    add_table(report, kernel, &kernel->names, "Events", "name");
    add_table(report, kernel, &kernel->tasks, "Tasks", "task");
    add_table(report, kernel, &kernel->cpus, "CPUs", "CPU");
    tw_report_say(report, TW_STYLE_FAINT,
                  "\n'tracewire latency' explains its waits, and 'tracewire stats' counts by "
                  "any field.\n%s",
                  report->tree.nodes.count > 1 ? "\n" : "");
}

/* A name or a number is left out where its key is NULL. */
static void add_list(struct tw_report *report, const char *key, const struct tallies *tallies,
                     const char *name_key, const char *number_key)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, key, '[');
    for (uint32_t i = 0; i < tw_report_limit(report, tallies->list.count); i++) {
        const struct tally *tally = &tallies->list.items[i];

        tw_json_write_open(out, NULL, '{');
        if (number_key)
            tw_json_write_int(out, number_key, tally->number);
        if (name_key && tally->name)
            tw_json_write_string(out, name_key, tally->name);
        tw_json_write_uint(out, "count", tally->events);
        if (tally->has_running)
            tw_json_write_uint(out, "running_ns", tally->running_ns);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

void kernel_print_json(struct tw_report *report, const struct kernel *kernel)
{
    tw_json_write_open(&report->out, "kernel", '{');
    tw_json_write_uint(&report->out, "count", kernel->events);
    if (kernel->has_times) {
        tw_json_write_int(&report->out, "first_ns", kernel->first_ns);
        tw_json_write_int(&report->out, "last_ns", kernel->last_ns);
    }
    add_list(report, "events", &kernel->names, "name", NULL);
    add_list(report, "tasks", &kernel->tasks, "comm", "pid");
    add_list(report, "cpus", &kernel->cpus, NULL, "cpu");
    tw_json_write_close(&report->out, '}');
}
