#include "tracefs/per_cpu.h"

#include "base/file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

const char *cpu_path(char path[CPU_PATH_SIZE], int32_t cpu, const char *name)
{
    snprintf(path, CPU_PATH_SIZE, "per_cpu/cpu%d/%s", cpu, name);
    return path;
}

int32_t tracefs_cpu_count(int dir)
{
    struct dirent **entries;
    int entry_count = scandirat(dir, "per_cpu", &entries, NULL, NULL);
    int32_t count = 0;

    for (int i = 0; i < entry_count; i++) {
        struct span name = span_of_string(entries[i]->d_name);
        int32_t cpu;

        if (span_take(&name, "cpu") && span_take_int(&name, &cpu) && cpu >= count)
            count = (cpu < CAPTURE_MAX_CPUS ? cpu : CAPTURE_MAX_CPUS) + 1;
        free(entries[i]);
    }
    if (entry_count >= 0)
        free(entries);
    return count;
}

void tracefs_read_stats(struct tw_host *host, int dir, int32_t cpu, struct cpu_stats *stats)
{
    char path[CPU_PATH_SIZE];
    char *text = file_read_optional(host, dir, cpu_path(path, cpu, "stats"));

    for (struct span rest = span_of_string(text ? text : ""); !span_empty(rest);)
        cpu_stats_parse_line(stats, span_take_line(&rest));
    free(text);
}

void cpu_stats_parse_line(struct cpu_stats *stats, struct span line)
{
    uint64_t *counter = span_take(&line, "entries: ")          ? &stats->entries
                        : span_take(&line, "read events: ")    ? &stats->read
                        : span_take(&line, "overrun: ")        ? &stats->overwritten
                        : span_take(&line, "commit overrun: ") ? &stats->nested
                        : span_take(&line, "dropped events: ") ? &stats->dropped
                                                               : NULL;
    uint64_t number;

    if (counter && span_take_number(&line, 10, &number) && number <= INT64_MAX)
        *counter = number;
}

static bool lists_a_pid(int dir, const char *name)
{
    char *text = file_read_text(dir, name);
    bool lists = text && *text >= '0' && *text <= '9';

    free(text);
    return lists;
}

bool tracefs_has_pid_filter(int dir)
{
    return lists_a_pid(dir, "set_event_pid") || lists_a_pid(dir, "set_event_notrace_pid");
}
