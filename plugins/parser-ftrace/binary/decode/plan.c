#include "binary/decode/plan.h"

#include "base/bytes.h"
#include "format/print_fmt.h"

#include <tracewire/sdk/base/array.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

bool common_fields_find(struct common_fields *common, const struct event_format *format)
{
    *common = (struct common_fields){
        .type = format_find_common(format, "common_type"),
        .pid = format_find_common(format, "common_pid"),
        .flags = format_find_common(format, "common_flags"),
        .preempt_count = format_find_common(format, "common_preempt_count"),
    };
    if (!common->type || !common->pid || common->type->size != 2 || common->pid->size != 4)
        return false;
    const struct format_field *last =
        common->type->offset > common->pid->offset ? common->type : common->pid;

    common->size = (uint64_t)last->offset + last->size;
    return true;
}

const struct format_field *plan_find(const struct plan *plan, const char *name)
{
    return format_find_field(plan->format, span_of_string(name));
}

/* Chars that are printed as hexadecimal or one by one are bytes, and may have NULs among them. */
static bool prints_bytes(const struct conversion *conversion)
{
    return conversion->letter == 'p' || conversion->use == ARGUMENT_ELEMENT ||
           conversion->use == ARGUMENT_LIST || conversion->is_hex_dump;
}

static void use_refine(struct planned_field *planned, const struct conversion *conversion,
                       uint32_t long_size)
{
    bool is_plain = conversion->use == ARGUMENT_PLAIN;
    char extension = conversion->directive.extension[0];
    bool is_string = is_plain && conversion->letter == 's';
    bool is_address = is_plain && planned->use == USE_NUMBER && planned->field->size >= long_size;

    if (is_address && extension && strchr("sSfFB", extension))
        planned->use = strchr("sf", extension) ? USE_SYMBOL : USE_PLACE;
    else if (is_address && is_string)
        planned->use = USE_STRING;
    else if (planned->use == USE_NUMBERS && planned->element_size == 1 && is_string)
        planned->use = USE_TEXT;
    else if (planned->use == USE_TEXT && prints_bytes(conversion))
        planned->use = USE_NUMBERS;
}

/* A type does not tell a function from other pointers, but the way it is printed does. */
static int plan_apply_print_fmt(struct plan *plan, uint32_t long_size)
{
    struct print_fmt printed;
    int error = print_fmt_parse(&printed, plan->format->print_fmt);

    if (error < 0)
        return error;
    for (size_t i = 0; i < printed.count; i++) {
        const struct conversion *conversion = &printed.conversions[i];
        const struct format_field *field = conversion->use == ARGUMENT_OTHER
                                               ? NULL
                                               : format_find_field(plan->format, conversion->field);

        if (field)
            use_refine(&plan->fields[field - plan->format->fields], conversion, long_size);
    }
    free(printed.text);
    return 0;
}

static bool use_is_address(enum field_use use)
{
    return use == USE_SYMBOL || use == USE_PLACE || use == USE_STRING;
}

/* The kernel prints these with code of its own, whatever the print fmt says. */
static void plan_apply_known(struct plan *plan, uint32_t long_size)
{
    static const struct {
        const char *event; /* in the system ftrace; NULL for any event */
        const char *field;
        enum field_use use;
    } known[] = {
        {"kernel_stack", "caller", USE_STACK},
        {"user_stack", "caller", USE_STACK},
        {"print", "buf", USE_LINE},
        {"bprint", "buf", USE_ARGUMENTS},
        {"funcgraph_entry", "func", USE_SYMBOL},
        {"funcgraph_exit", "func", USE_SYMBOL},
        {"function", "ip", USE_SYMBOL},
        {"function", "parent_ip", USE_SYMBOL},
        {"print", "ip", USE_SYMBOL},
        {"bprint", "ip", USE_SYMBOL},
        {"bprint", "fmt", USE_STRING},
        {NULL, "__probe_ip", USE_PLACE},
        {NULL, "__probe_func", USE_SYMBOL},
        {NULL, "__probe_ret_ip", USE_PLACE},
    };
    bool is_tracer = strcmp(plan->format->system, "ftrace") == 0;

    for (size_t i = 0; i < TW_COUNT_OF(known); i++) {
        const struct format_field *field = plan_find(plan, known[i].field);

        if (!field)
            continue;
        struct planned_field *planned = &plan->fields[field - plan->format->fields];
        bool needs_number = use_is_address(known[i].use);

        if ((!known[i].event || (is_tracer && strcmp(plan->name, known[i].event) == 0)) &&
            (!needs_number || planned->use == USE_NUMBER))
            planned->use = known[i].use;
        if (planned->use == USE_STACK)
            planned->element_size = long_size;
    }
    if (is_tracer && strcmp(plan->name, "funcgraph_exit") == 0)
        plan->role = ROLE_GRAPH_EXIT;
    else if (strcmp(plan->name, "task_newtask") == 0)
        plan->role = ROLE_NEW_TASK;
    else if (strcmp(plan->name, "task_rename") == 0)
        plan->role = ROLE_RENAME;
}

static void plan_find_syscall(struct plan *plan)
{
    if (!span_ends(span_of_string(plan->format->system), "syscalls"))
        return;
    if (strcmp(plan->name, "sys_enter") == 0 || strcmp(plan->name, "sys_exit") == 0)
        plan->call_number = plan_find(plan, "id");
    if (span_starts(span_of_string(plan->name), "sys_exit"))
        plan->call_result = plan_find(plan, "ret");
    if (plan->call_number || plan->call_result)
        plan->role = ROLE_SYSCALL;
}

static struct planned_field field_plan(const struct format_field *field, uint32_t long_size,
                                       bool is_probe)
{
    struct planned_field planned = {.field = field,
                                    .use = USE_NUMBERS,
                                    .element_size = format_field_element_size(field, long_size)};

    if (field->shape == FIELD_SCALAR)
        planned.use = bytes_is_integer_size(field->size) ? USE_NUMBER : USE_BYTES;
    else if (field->is_text_list || (is_probe && field->is_text && field->shape == FIELD_DATA_LOC))
        planned.use = USE_PROBE_TEXT;
    else if (field->is_text)
        planned.use = USE_TEXT;
    if (!bytes_is_integer_size(planned.element_size))
        planned.element_size = 1;
    return planned;
}

struct plan *plan_create(const struct event_format *format, uint16_t id, uint32_t long_size)
{
    size_t count = format ? format->field_count : 0;
    struct plan *plan = calloc(1, sizeof(*plan) + count * sizeof(*plan->fields));

    if (!plan)
        return NULL;
    snprintf(plan->made_up_name, sizeof(plan->made_up_name), "type_%u", id);
    plan->name = format ? format->name : plan->made_up_name;
    plan->id = id;
    plan->format = format;
    plan->field_count = count;
    if (!format)
        return plan;
    for (size_t i = 0; i < count; i++)
        plan->fields[i] = field_plan(&format->fields[i], long_size, format_is_probe(format));
    if ((format->print_fmt && plan_apply_print_fmt(plan, long_size) == -ENOMEM) ||
        labels_create(format, &plan->labels) < 0) {
        plan_destroy(plan);
        return NULL;
    }
    plan_apply_known(plan, long_size);
    plan_find_syscall(plan);
    return plan;
}

void plan_destroy(struct plan *plan)
{
    if (plan)
        labels_destroy(plan->labels);
    free(plan);
}
