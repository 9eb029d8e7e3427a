#include "print.h"

static void print_finding(struct tw_report *report, const struct gate *gate, uint32_t fingerprint)
{
    if (!fingerprint)
        return;
    tw_json_write_bool(&report->out, "forbidden", true);
    baseline_write(&gate->baseline, report, tw_exec_tree_text(&report->tree, fingerprint));
}

static void print_entry(struct tw_report *report, const struct gate *gate,
                        const struct entry *entry)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_json_write_string(out, "path", entry->path);
    tw_json_write_string(out, "place", tw_place_name(entry->place));
    if (entry->is_folder)
        tw_json_write_bool(out, "directory", true);
    if (entry->is_writing)
        tw_json_write_bool(out, "writing", true);
    print_finding(report, gate, entry->fingerprint);
    tw_report_json_exec(report, "by", entry->node);
    tw_json_write_close(out, '}');
}

static void print_peer(struct tw_report *report, const struct gate *gate, const struct peer *peer)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_report_json_text(report, "op", peer->op);
    if (peer->address) {
        tw_report_json_text(report, "address", peer->address);
        tw_json_write_int(out, "port", peer->port);
    } else {
        tw_report_json_text(report, "path", peer->name);
    }
    tw_json_write_int(out, "result", peer->result);
    print_finding(report, gate, peer->fingerprint);
    tw_report_json_exec(report, "by", peer->node);
    tw_json_write_close(out, '}');
}

void print_json(struct tw_file_report *file_report, const struct footprint *footprint,
                const struct gate *gate, enum tw_verdict verdict)
{
    struct tw_report *report = &file_report->report;
    uint32_t at = 0;

    if (gate_is_set(gate)) {
        tw_json_write_bool(&report->out, "passed", verdict == TW_VERDICT_PASS);
        tw_json_write_uint(&report->out, "forbidden", footprint->forbidden);
    }
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        tw_json_write_open(&report->out, role_key(role), '[');
        for (uint32_t first = at;
             at < footprint->entries.count && footprint->entries.items[at].role == role; at++) {
            if (at - first < report->top)
                print_entry(report, gate, &footprint->entries.items[at]);
        }
        tw_json_write_close(&report->out, ']');
    }
    tw_json_write_open(&report->out, "network", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, footprint->peers.count); i++)
        print_peer(report, gate, &footprint->peers.items[i]);
    tw_json_write_close(&report->out, ']');
}
