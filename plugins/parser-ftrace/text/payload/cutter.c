#include "text/payload/cutter.h"

#include "text/payload/pairs.h"

#include <errno.h>
#include <stdlib.h>

/*
 * How trace-cmd's plugins print some events instead, and how the kernel prints some that have no
 * keys to cut them by when their format is missing.
 */
static const struct {
    const char *name; /* the start of the event's */
    const char *sign; /* without this in the line, it is not worth trying */
    const char *print_fmt;
} rewrites[CUTTER_REWRITES] = {
    {"sched_switch", " [",
     "\"%s:%d [%d] %s ==> %s:%d [%d]\", REC->prev_comm, REC->prev_pid, "
     "REC->prev_prio, REC->prev_state, REC->next_comm, REC->next_pid, REC->next_prio"},
    {"sched_wak", " [", "\"%s:%d [%d] CPU:%d\", REC->comm, REC->pid, REC->prio, REC->target_cpu"},
    {"sched_wak", " [",
     "\"%s:%d [%d] success=%d CPU:%d\", REC->comm, REC->pid, REC->prio, REC->success, "
     "REC->target_cpu"},
    {"sys_enter", "NR ", "\"NR %ld (%s)\", REC->id, REC->args"},
    {"sys_exit", "NR ", "\"NR %ld = %ld\", REC->id, REC->ret"},
    {"block_rq_", " + ",
     "\"%s %s %u (%s) %llu + %u %s\", REC->dev, REC->rwbs, REC->bytes, REC->cmd, REC->sector, "
     "REC->nr_sector, REC->rest"},
    {"block_rq_", " + ",
     "\"%s %s (%s) %llu + %u %s\", REC->dev, REC->rwbs, REC->cmd, REC->sector, REC->nr_sector, "
     "REC->rest"},
};

int cutter_init(struct cutter *cutter, const struct format_set *formats)
{
    cutter->formats = formats;
    cutter->templates = calloc(formats->all.count + 1, sizeof(*cutter->templates));
    return cutter->templates ? 0 : -ENOMEM;
}

void cutter_finish(struct cutter *cutter)
{
    for (size_t i = 0; cutter->templates && i <= cutter->formats->all.count; i++) {
        template_destroy(cutter->templates[i].printed);
        template_destroy(cutter->templates[i].raw);
        for (size_t j = 0; j < CUTTER_REWRITES; j++)
            template_destroy(cutter->templates[i].rewrites[j]);
    }
    tw_buffer_finish(&cutter->payload);
    free(cutter->templates);
    cutter->templates = NULL;
}

static int cutter_use(struct cutter *cutter, const struct event_format *format)
{
    struct event_templates *used =
        &cutter->templates[format ? format->index : cutter->formats->all.count];

    cutter->used = used;
    if (used->ready)
        return 0;
    used->ready = true;
    used->is_probe = format && format_is_probe(format);
    if (format && format->print_fmt &&
        template_create(format, format->print_fmt, &used->printed) == -ENOMEM)
        return -ENOMEM;
    if (format && template_create_raw(format, used->printed, &used->raw) == -ENOMEM)
        return -ENOMEM;
    for (size_t i = 0; i < CUTTER_REWRITES; i++) {
        if ((!format || span_starts(span_of_string(format->name), rewrites[i].name)) &&
            template_create(format, rewrites[i].print_fmt, &used->rewrites[i]) == -ENOMEM)
            return -ENOMEM;
    }
    return 0;
}

/*
 * The kernel prints a return probe as "(return address <- function)", the reverse of its print fmt,
 * and never in the bare hex that the print fmt gives trace-cmd.
 */
static void cut_fix_return_probe(struct cut *cut)
{
    struct cut_slot first = cut->slots[0];
    struct span text;
    uint64_t address;

    if (cut->format->field_count < 2 || strcmp(cut->format->fields[0].name, "__probe_func") != 0 ||
        first.count == 0)
        return;
    text = cut->values[first.first].text;
    if (!span_starts(text, "0x") && value_read_number(text, STYLE_HEX, &address))
        return;
    cut->slots[0] = cut->slots[1];
    cut->slots[1] = first;
}

static bool cutter_try(struct cutter *cutter, const struct line_template *template,
                       struct span payload, bool lenient)
{
    if (!template || !template_cut(template, payload, lenient, &cutter->cut))
        return false;
    if (template == cutter->used->printed && span_starts(payload, "("))
        cut_fix_return_probe(&cutter->cut);
    return true;
}

static bool cutter_try_others(struct cutter *cutter, struct span name, struct span payload)
{
    for (size_t i = 0; i < CUTTER_REWRITES; i++) {
        if (span_starts(name, rewrites[i].name) && span_find(payload, rewrites[i].sign) &&
            cutter_try(cutter, cutter->used->rewrites[i], payload, false))
            return true;
    }
    return cutter_try(cutter, cutter->used->printed, payload, true);
}

/* The kernel prints (fault) without the quotes that the print fmt has around a probe's string. */
static struct span faults_quote(struct tw_buffer *out, struct span payload)
{
    static const char fault[] = "(fault)";

    tw_buffer_clear(out);
    for (const char *at; (at = span_find(payload, fault)); payload.at = at + strlen(fault)) {
        bool is_value = at > payload.at && strchr("={,", at[-1]);

        tw_buffer_add(out, payload.at, at - payload.at);
        tw_buffer_add(out, is_value ? "\"\0\"" : fault, is_value ? 3 : strlen(fault));
    }
    tw_buffer_add(out, payload.at, span_length(payload));
    return out->failed ? payload : span_of(out->data, out->length);
}

int cutter_cut(struct cutter *cutter, struct span name, struct span payload)
{
    const struct event_format *first = format_set_find(cutter->formats, name, NULL);

    /* trace-cmd's remark on a print fmt that it cannot evaluate; the raw fields follow. */
    span_take_blanks(&payload);
    span_take(&payload, "[FAILED TO PARSE]");

    /* Text does not name the system, so of several formats with one name the one that fits wins. */
    for (const struct event_format *format = first; format;
         format = format_set_find(cutter->formats, name, format)) {
        if (cutter_use(cutter, format) < 0)
            return -ENOMEM;
        if (cutter->used->is_probe && span_find(payload, "(fault)") &&
            cutter_try(cutter, cutter->used->printed, faults_quote(&cutter->payload, payload),
                       true))
            return FIT_TEMPLATE;
        if (cutter_try(cutter, cutter->used->printed, payload, false) ||
            cutter_try(cutter, cutter->used->raw, payload, false))
            return FIT_TEMPLATE;
    }
    if (cutter_use(cutter, first) < 0)
        return -ENOMEM;
    if (cutter_try_others(cutter, name, payload))
        return FIT_TEMPLATE;
    return pairs_cut(first, cutter->used->printed, payload, &cutter->cut) ? FIT_PAIRS : FIT_PARTLY;
}
