/* sink-html: a build on one page. */
#include "html.h"
#include "page_files.h"

/* Of all programs. Beyond it only that of failures is kept, with the evidence on them. */
#define MOST_KEPT_MESSAGE_BYTES (16U << 20)

static void html_destroy(void *instance)
{
    struct html *html = instance;

    tw_failures_finish(&html->failures);
    speed_finish(&html->speed);
    tw_buffer_finish(&html->text);
    tw_idmap_finish(&html->messages);
    footprint_finish(&html->footprint);
    tw_evidence_finish(&html->evidence);
    tw_file_report_destroy(html);
}

static int html_create(struct tw_host *host, void **instance)
{
    static const char *const kinds[] = {TW_EVENT_FILE, TW_EVENT_NETWORK, TW_EVENT_STDERR,
                                        TW_EVENT_STDOUT};
    int error =
        tw_report_create(host, sizeof(struct html), SPEED_KEEPS | TW_EXEC_KEEP_FDS, instance);

    if (error < 0)
        return error;

    /* The evidence takes the descriptors from the events, so the tree needs none. */
    struct tw_file_report *files = *instance;
    files->report.tree.keep = SPEED_KEEPS;
    files->report.json = true;
    for (size_t i = 0; error == 0 && i < TW_COUNT_OF(kinds); i++)
        error = tw_file_report_need(files, kinds[i]);
    return error;
}

static int keep_message(struct html *html, const struct tw_message *message)
{
    struct tw_exec_tree *tree = &html->files.report.tree;
    const char *text = NULL;
    size_t length = 0;
    uint64_t by = 0;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDERR) ||
        html->message_bytes > MOST_KEPT_MESSAGE_BYTES)
        return 0;
    tw_value_uint(tw_message_get(message, TW_FIELD_BY), &by);
    tw_value_text(tw_message_get(message, TW_FIELD_TEXT), &text, &length);

    uint32_t node = tw_exec_tree_find(tree, by);
    if (!node || length == 0)
        return 0;
    /* A little more than is shown, so that the page can say that it was cut. */
    length = length < MOST_MESSAGE_BYTES + 8 ? length : MOST_MESSAGE_BYTES + 8;
    html->message_bytes += length;

    uint32_t kept = tw_exec_store_add_text(&tree->store, text, length);
    return kept ? tw_idmap_put(&html->messages, node, kept) : -ENOMEM;
}

static int html_write(void *instance, const struct tw_message *message)
{
    struct html *html = instance;
    struct tw_exec_tree *tree = &html->files.report.tree;
    int error = tw_file_report_write(html, message);

    if (error == 0 && (tw_evidence_add(&html->evidence, tree, message) < 0 ||
                       findings_add(&html->speed.findings, tree, message) < 0 ||
                       footprint_add_peer(&html->footprint, tree, message) < 0 ||
                       keep_message(html, message) < 0))
        return tw_report_out_of_memory(instance);
    return error;
}

static void put(struct tw_output *output, const char *text)
{
    tw_output_write(output, text, strlen(text));
}

/* Within a script element only '<' can start markup, and in JSON it stands only in strings. */
static void put_data(struct tw_output *output, const char *json)
{
    for (const char *at; (at = strchr(json, '<')); json = at + 1) {
        tw_output_write(output, json, (size_t)(at - json));
        put(output, "\\u003c");
    }
    put(output, json);
}

static int html_finish(void *instance)
{
    struct html *html = instance;
    struct tw_report *report = instance;
    struct tw_output *output = tw_sink_output(report->host);

    tw_file_report_begin(&html->files, "html");

    bool has_memory = speed_analyse(&html->speed, &html->files, true) == 0 &&
                      tw_failures_find(&html->failures, &report->tree, &html->evidence) == 0 &&
                      write_outcome(html) == 0 && write_outside(html) == 0 &&
                      write_steps(html) == 0;
    int error = tw_report_complete(report, has_memory ? 0 : -ENOMEM);
    if (error < 0)
        return error;
    put(output,
        PAGE_HTML "<style>\n" PAGE_CSS "</style>\n<script id=\"data\" type=\"application/json\">");
    put_data(output, tw_buffer_string(&report->out));
    put(output, "</script>\n<script>\n" TIMELINE_JS PAGE_JS "</script>\n");
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "html",
        .summary = "Write one page with the outcome of a build, its timeline and what it touched.",
        .flags = TW_SINK_MACHINE_OUTPUT | TW_SINK_REPLACES_OUTPUT | TW_SINK_ANY_THREAD,
        .default_filter = TW_FILE_REPORT_FILTER "," TW_EVENT_NETWORK "," TW_EVIDENCE_FILTER,
        .create = html_create,
        .destroy = html_destroy,
        .write = html_write,
        .finish = html_finish,
    };

    return index == 0 ? &plugin : NULL;
}
