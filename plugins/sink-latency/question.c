#include "question.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/duration.h>

#include <stdio.h>

/* The kernel cuts a task's name to this. */
#define COMM_LENGTH 15

int question_init(struct question *question, struct tw_host *host)
{
    const char *time = tw_host_option_string(host, "at");
    char seconds[64];

    question->task = tw_host_option_string(host, "why");
    question->has_time = time != NULL;
    if (!time)
        return 0;
    if (!question->task)
        return tw_host_fail_option(host, "at", "needs --why, to say of which task");
    snprintf(seconds, sizeof(seconds), "%ss", time);
    if (tw_duration_parse(time, &question->time_ns) == 0 ||
        tw_duration_parse(seconds, &question->time_ns) == 0)
        return 0;
    return tw_host_fail_option(host, "at", "takes seconds on the trace's clock, such as 87.143653");
}

void question_finish(struct question *question)
{
    free(question->explanation.parts.items);
}

static bool question_names(const struct question *question, const struct delay_task *task)
{
    const char *comm = task->comm ? task->comm : "<...>", *asked = question->task;
    size_t length = strlen(comm);
    char pid[16];

    snprintf(pid, sizeof(pid), "%d", task->pid);
    if (strcmp(asked, pid) == 0)
        return true;
    if (strncmp(asked, comm, length) != 0)
        return false;
    if (asked[length] == '-' &&
        asked[length + 1 + strspn(asked + length + 1, "0123456789")] == '\0')
        return strcmp(asked + length + 1, pid) == 0;
    return !asked[length] || length == COMM_LENGTH;
}

const struct delay_task *question_task(const struct question *question, const struct delay *delay)
{
    const struct delay_task *found = NULL;

    for (uint32_t i = 0; i < delay->tasks.count && !(found && delay_task_is_followed(found)); i++)
        found = question_names(question, delay->tasks.items[i]) ? delay->tasks.items[i] : found;
    return found;
}

static bool find_stretch(const struct question *question, const struct delay_task *task,
                         struct delay_stretch *stretch)
{
    const struct delay_explanation *known = &question->explanation;

    if (!delay_task_is_followed(task) || (question->task && !question_names(question, task)))
        return false;
    *stretch = question->task ? task->longest_absence : task->longest_wait;
    if (!question->has_time)
        return delay_length(*stretch) > 0;
    *stretch = known->stretch;
    /* Times are shown in whole microseconds, so the one given may lie just before the stretch. */
    return task == known->task || delay_absence_at(task, question->time_ns, stretch) ||
           (question->time_ns < INT64_MAX - TW_MICROSECOND &&
            delay_absence_at(task, question->time_ns + TW_MICROSECOND - 1, stretch));
}

int question_answer(struct question *question, const struct delay *delay)
{
    struct delay_explanation *explanation = &question->explanation;
    const struct delay_task *best = NULL;
    struct delay_stretch longest = {0}, stretch;

    for (uint32_t i = 0; i < delay->tasks.count; i++) {
        if (find_stretch(question, delay->tasks.items[i], &stretch) &&
            (!best || delay_length(stretch) > delay_length(longest))) {
            best = delay->tasks.items[i];
            longest = stretch;
        }
    }
    if (!best)
        explanation->task = NULL;
    if (!best || (best == explanation->task && longest.start_ns == explanation->stretch.start_ns &&
                  longest.end_ns == explanation->stretch.end_ns))
        return 0;
    return delay_explain(delay, best, longest, explanation);
}
