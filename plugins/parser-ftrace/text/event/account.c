#include "text/event/account.h"

#include <tracewire/sdk/kernel/trace_event.h>

#include <inttypes.h>
#include <stdio.h>

#define MAX_WARNINGS 1000
#define MAX_EXCERPT  60

void account_start(struct account *account)
{
    struct tw_host *host = account->emitter->host;

    account->started = true;
    if (account->preamble.count == 1)
        tw_source_notice(host, TW_EVENT_WARNING, 0, "line %" PRIu64 " is not a trace event",
                         account->preamble.first);
    else if (account->preamble.count > 1)
        tw_source_notice(host, TW_EVENT_WARNING, 0,
                         "line %" PRIu64 " is not a trace event, nor is any up to line %" PRIu64,
                         account->preamble.first, account->preamble.last);
    account->unparsed += account->preamble.count;
    account->preamble.count = 0;
}

void account_unparsed(struct account *account, uint64_t number, const char *why, struct span line)
{
    size_t shown;

    if (!account->started) {
        if (account->preamble.count++ == 0)
            account->preamble.first = number;
        account->preamble.last = number;
        return;
    }
    account->unparsed++;
    if (account->warnings++ >= MAX_WARNINGS)
        return;
    line = span_trim(line);
    shown = tw_text_cut(line.at, span_length(line), MAX_EXCERPT);
    tw_source_notice(account->emitter->host, TW_EVENT_WARNING, 0, "line %" PRIu64 " %s: %.*s%s",
                     number, why, (int)shown, line.at, shown < span_length(line) ? "..." : "");
}

static int account_banner_counts(struct account *account, const struct notice_line *notice)
{
    account->has_entries = true;
    account->kept += notice->kept;
    account->written += notice->written;
    account->announced_loss = notice->written > notice->kept ? notice->written - notice->kept : 0;
    if (account->announced_loss == 0)
        return 0;
    return emitter_send_loss(account->emitter, (int64_t)account->announced_loss,
                             "the trace buffer overran", NULL);
}

static int account_lost_line(struct account *account, const struct notice_line *notice)
{
    struct trace_header where = TRACE_HEADER_UNKNOWN;
    int64_t lost = notice->lost;

    if (lost > 0) {
        uint64_t counted =
            (uint64_t)lost < account->announced_loss ? (uint64_t)lost : account->announced_loss;

        account->announced_loss -= counted;
        lost -= (int64_t)counted;
    }
    where.cpu = notice->cpu;
    return lost == 0
               ? 0
               : emitter_send_loss(account->emitter, lost, "the trace buffer overran", &where);
}

/* The latency format has this banner under any tracer, but only these measure anything in it. */
static void note_worst_case(struct account *account, const struct notice_line *notice)
{
    struct worst_case *worst = &account->worst;
    int length = (int)span_length(notice->name);

    if (notice->kind == NOTICE_ENTRIES && notice->latency_us > 0 &&
        (strstr(account->tracer, "off") || strstr(account->tracer, "wakeup"))) {
        *worst = (struct worst_case){.us = notice->latency_us, .cpu = notice->cpu, .pid = -1};
    } else if (notice->kind == NOTICE_TASK) {
        snprintf(worst->comm, sizeof(worst->comm), "%.*s", length, notice->name.at);
        worst->pid = notice->pid;
    } else if (notice->kind == NOTICE_START) {
        snprintf(worst->started_at, sizeof(worst->started_at), "%.*s", length, notice->name.at);
    }
}

static void build_worst_case(struct tw_builder *builder, const struct worst_case *worst)
{
    tw_build_map(builder, TW_TRACE_WORST_CASE);
    tw_build_uint(builder, "duration_ns", worst->us * 1000);
    if (worst->cpu >= 0)
        tw_build_int(builder, TW_FIELD_CPU, worst->cpu);
    if (worst->pid >= 0) {
        tw_build_int(builder, "pid", worst->pid);
        tw_build_string(builder, TW_FIELD_COMM, worst->comm);
    }
    if (*worst->started_at)
        tw_build_string(builder, "started_at", worst->started_at);
    tw_build_close(builder);
}

int account_notice(struct account *account, const struct notice_line *notice)
{
    account->skipped++;
    note_worst_case(account, notice);
    if (notice->kind == NOTICE_OTHER || notice->kind == NOTICE_COLUMN ||
        notice->kind == NOTICE_TASK || notice->kind == NOTICE_START ||
        notice->kind == NOTICE_DUMP_RULE)
        return 0;
    if (notice->kind == NOTICE_CPU_START && account->has_entries)
        return 0; /* the banner has counted that loss */
    if (notice->kind == NOTICE_LOST || notice->kind == NOTICE_CPU_START) {
        account_start(account);
        return account_lost_line(account, notice);
    }
    /* Whatever stands above a banner, such as a shell's prompt, was never part of the trace. */
    account->skipped += account->preamble.count;
    account->preamble.count = 0;
    account->started = true;
    if (notice->kind == NOTICE_TRACER)
        snprintf(account->tracer, sizeof(account->tracer), "%.*s", (int)span_length(notice->name),
                 notice->name.at);
    return notice->kind == NOTICE_ENTRIES ? account_banner_counts(account, notice) : 0;
}

int account_send_end(struct account *account)
{
    struct tw_builder *builder = account->emitter->builder;
    struct tw_host *host = account->emitter->host;

    account_start(account);
    if (account->warnings > MAX_WARNINGS)
        tw_source_notice(host, TW_EVENT_WARNING, 0, "%" PRIu64 " more lines could not be read",
                         account->warnings - MAX_WARNINGS);
    /* One line of a graph can be two records. */
    if (account->read + account->unparsed < account->kept && !strstr(account->tracer, "graph") &&
        !tw_source_stopping(host))
        tw_source_notice(host, TW_EVENT_WARNING, 0,
                         "the banner counts %" PRIu64 " events, but the text holds only %" PRIu64,
                         account->kept, account->read);

    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END);
    tw_build_map(builder, TW_FIELD_LINES);
    tw_build_uint(builder, "read", account->read);
    tw_build_uint(builder, "continued", account->continued);
    tw_build_uint(builder, "skipped", account->skipped);
    tw_build_uint(builder, "unparsed", account->unparsed);
    tw_build_close(builder);
    if (account->tracer[0])
        tw_build_string(builder, TW_FIELD_TRACER, account->tracer);
    if (account->worst.us)
        build_worst_case(builder, &account->worst);
    if (account->has_entries) {
        tw_build_map(builder, TW_FIELD_ENTRIES);
        tw_build_uint(builder, "kept", account->kept);
        tw_build_uint(builder, "written", account->written);
        tw_build_close(builder);
    }
    return tw_source_send(host, tw_build_finish(builder));
}
