#include "binary/decode/skipper.h"

#include "emit/emitter.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/words.h>

#define KEPT_ANSWERS 64
#define FIELD_PREFIX TW_FIELD_FIELDS "."

/* The values that differ between records and are cheap to get, in the order of header_paths. */
enum fact { FACT_PID, FACT_CPU, FACT_TGID, FACT_TIME, FACT_COMM, FACT_INSTANCE, FACT_FIELD };

static const char *const header_paths[] = {
    "pid", TW_FIELD_CPU, TW_FIELD_TGID, "time_ns", TW_FIELD_COMM, TW_FIELD_INSTANCE,
};

struct question {
    uint32_t path; /* its number in the preview */
    enum fact fact;
    const struct planned_field *field;
};

struct skipper {
    struct tw_preview *preview;
    bool skips_all;
    TW_ARRAY(struct question) questions;
    struct tw_buffer text;

    /* If the only question is one number, the answers for some recent values of it. */
    const struct format_field *only_number;
    struct answer {
        uint64_t bits;
        bool is_known;
        bool skips;
    } answers[KEPT_ANSWERS];
};

static int plan_field_path(struct skipper *skipper, const struct plan *plan, uint32_t index,
                           const char *name)
{
    const struct format_field *field = plan_find(plan, name);
    const struct planned_field *planned =
        field ? &plan->fields[field - plan->format->fields] : NULL;

    if (planned && (planned->use == USE_NUMBER || planned->use == USE_TEXT))
        return TW_ARRAY_ADD(&skipper->questions, (struct question){index, FACT_FIELD, planned});
    if (!planned && !strchr(name, '.') && strcmp(name, FIELD_DURATION) != 0)
        tw_preview_string(skipper->preview, index, NULL);
    return 0;
}

/* Answers for a path now if all records agree on it, and else notes how to. The rest stay unknown.
 */
static int plan_path(struct skipper *skipper, const struct plan *plan, uint32_t index,
                     const char *path)
{
    if (strcmp(path, TW_FIELD_NAME) == 0)
        tw_preview_string(skipper->preview, index, plan->name);
    else if (strcmp(path, TW_FIELD_SYSTEM) == 0)
        tw_preview_string(skipper->preview, index, plan->format->system);
    else if (tw_word_starts_with(path, FIELD_PREFIX))
        return plan_field_path(skipper, plan, index, path + strlen(FIELD_PREFIX));
    for (size_t fact = 0; fact < TW_COUNT_OF(header_paths); fact++) {
        if (strcmp(path, header_paths[fact]) == 0)
            return TW_ARRAY_ADD(&skipper->questions, (struct question){index, fact, NULL});
    }
    return 0;
}

struct skipper *skipper_create(struct tw_host *host, const struct plan *plan)
{
    struct tw_preview *preview = plan->format ? tw_preview_create(host, TW_EVENT_TRACE) : NULL;
    struct skipper *skipper = preview ? calloc(1, sizeof(*skipper)) : NULL;
    const char *path;

    if (!skipper) {
        tw_preview_destroy(preview);
        return NULL;
    }
    skipper->preview = preview;
    for (uint32_t i = 0; (path = tw_preview_path(preview, i)); i++) {
        if (plan_path(skipper, plan, i, path) < 0) {
            skipper_destroy(skipper);
            return NULL;
        }
    }
    skipper->skips_all = tw_preview_is_unwanted(preview);
    if (skipper->questions.count == 1 && skipper->questions.items[0].field &&
        skipper->questions.items[0].field->use == USE_NUMBER)
        skipper->only_number = skipper->questions.items[0].field->field;
    return skipper;
}

void skipper_destroy(struct skipper *skipper)
{
    if (!skipper)
        return;
    tw_preview_destroy(skipper->preview);
    free(skipper->questions.items);
    tw_buffer_finish(&skipper->text);
    free(skipper);
}

/* Each of these returns whether it could tell the preview the value. */

static bool tell_known(struct skipper *skipper, uint32_t path, bool is_known, int64_t number)
{
    if (is_known)
        tw_preview_int(skipper->preview, path, number);
    else
        tw_preview_string(skipper->preview, path, NULL);
    return true;
}

static bool tell_span(struct skipper *skipper, uint32_t path, struct span text)
{
    if (!text.at)
        return tell_known(skipper, path, false, 0);
    tw_buffer_clear(&skipper->text);
    tw_buffer_add(&skipper->text, text.at, span_length(text));
    tw_preview_string(skipper->preview, path, tw_buffer_string(&skipper->text));
    return !skipper->text.failed;
}

static bool tell_field(struct skipper *skipper, const struct question *question,
                       const struct page_layout *layout, const struct record *record)
{
    const struct format_field *field = question->field->field;
    struct span text;
    uint64_t bits;

    if (question->field->use == USE_TEXT)
        return field_read_text(layout, record, field, &text) &&
               tell_span(skipper, question->path, text);
    if (!field_read_number(layout, record, field, &bits))
        return false;
    if (field->is_signed)
        tw_preview_int(skipper->preview, question->path, bytes_sign_extend(bits, field->size));
    else
        tw_preview_uint(skipper->preview, question->path, bits);
    return true;
}

static bool tell_header(struct skipper *skipper, const struct question *question,
                        const struct trace_header *header)
{
    switch (question->fact) {
    case FACT_PID:
        return tell_known(skipper, question->path, header->pid >= 0, header->pid);
    case FACT_CPU:
        return tell_known(skipper, question->path, header->cpu >= 0, header->cpu);
    case FACT_TGID:
        return tell_known(skipper, question->path, header->tgid >= 0, header->tgid);
    case FACT_TIME:
        return tell_known(skipper, question->path, header->clock == TRACE_CLOCK_NS,
                          (int64_t)header->time);
    default:
        return tell_span(skipper, question->path,
                         question->fact == FACT_COMM ? header->comm : header->instance);
    }
}

__attribute__((noinline)) static bool ask_preview(struct skipper *skipper,
                                                  const struct page_layout *layout,
                                                  const struct record *record,
                                                  const struct trace_header *header)
{
    for (uint32_t i = 0; i < skipper->questions.count; i++) {
        const struct question *question = &skipper->questions.items[i];

        if (!(question->field ? tell_field(skipper, question, layout, record)
                              : tell_header(skipper, question, header)))
            return false;
    }
    return tw_preview_is_unwanted(skipper->preview);
}

bool skipper_skips(struct skipper *skipper, const struct page_layout *layout,
                   const struct record *record, const struct trace_header *header)
{
    uint64_t bits;

    if (skipper->skips_all || !skipper->questions.count)
        return skipper->skips_all;
    if (!field_read_number(layout, record, skipper->only_number, &bits))
        return ask_preview(skipper, layout, record, header);

    struct answer *answer = &skipper->answers[bits % KEPT_ANSWERS];
    if (!answer->is_known || answer->bits != bits)
        *answer = (struct answer){bits, true, ask_preview(skipper, layout, record, header)};
    return answer->skips;
}
