#include "text/event/account.h"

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
    shown = span_length(line) < MAX_EXCERPT ? span_length(line) : MAX_EXCERPT;
    while (shown > 0 && shown < span_length(line) && (line.at[shown] & 0xc0) == 0x80)
        shown--; /* not within a UTF-8 character */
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

int account_notice(struct account *account, const struct notice_line *notice)
{
    account->skipped++;
    if (notice->kind == NOTICE_OTHER || notice->kind == NOTICE_COLUMN ||
        notice->kind == NOTICE_DUMP_RULE)
        return 0;
    if (notice->kind == NOTICE_LOST) {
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
    if (account->read + account->unparsed < account->kept && !strstr(account->tracer, "graph"))
        tw_source_notice(host, TW_EVENT_INFO, 0,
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
    if (account->has_entries) {
        tw_build_map(builder, TW_FIELD_ENTRIES);
        tw_build_uint(builder, "kept", account->kept);
        tw_build_uint(builder, "written", account->written);
        tw_build_close(builder);
    }
    return tw_source_send(host, tw_build_finish(builder));
}
