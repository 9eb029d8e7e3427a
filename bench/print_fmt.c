/* Times libtraceevent on the format files that it is given, and counts those that it cannot parse.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <traceevent/event-parse.h>

#define ROUNDS 100000

static void event_time(struct tep_handle *tep, const struct tep_event *event)
{
    unsigned short data[256] = {(unsigned short)event->id};
    struct tep_record record = {.data = data, .size = sizeof(data)};
    struct trace_seq text;
    clock_t start = clock();

    trace_seq_init(&text);
    for (int round = 0; round < ROUNDS; round++) {
        trace_seq_reset(&text);
        tep_print_event(tep, &text, &record, "%s", TEP_PRINT_INFO);
    }
    printf("ns to print a %s\t%.0f\n", event->name,
           (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / ROUNDS);
    trace_seq_destroy(&text);
}

int main(int argc, char **argv)
{
    static char format[1 << 20];
    int failed = 0;

    tep_set_loglevel(TEP_LOG_NONE);
    for (int i = 1; i < argc; i++) {
        struct tep_handle *tep = tep_alloc();
        FILE *file = fopen(argv[i], "re");

        if (!tep || !file)
            return 1;
        tep_set_long_size(tep, sizeof(long));
        tep_parse_event(tep, format, fread(format, 1, sizeof(format), file), "any");
        fclose(file);

        const struct tep_event *event = tep_get_first_event(tep);

        if (!event || (event->flags & TEP_EVENT_FL_FAILED))
            failed++;
        else if (strcmp(event->name, "sched_switch") == 0 || strcmp(event->name, "kmalloc") == 0)
            event_time(tep, event);
        tep_free(tep);
    }
    printf("print fmts that it cannot parse\t%d of %d\n", failed, argc - 1);
    return 0;
}
