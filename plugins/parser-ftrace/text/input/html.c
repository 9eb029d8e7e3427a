#include "text/input/html.h"

#include "text/line/line_header.h"

#include <strings.h>

static bool starts_tag(struct span line, const char *tag)
{
    return span_length(line) >= strlen(tag) && strncasecmp(line.at, tag, strlen(tag)) == 0;
}

bool html_starts_page(struct span line)
{
    line = span_trim(line);
    return starts_tag(line, "<!doctype html") || starts_tag(line, "<html");
}

bool html_filter(struct html *html, struct span *line)
{
    struct span text = span_trim(*line);
    struct trace_header header;
    struct span body;

    if (html->place == HTML_OUTSIDE) {
        html->is_string = span_starts(text, "var linuxPerfData = \"");
        if (html->is_string || span_starts(text, "<script class=\"trace-data\""))
            html->place = HTML_OPENING;
        return false;
    }
    if (span_starts(text, "</script>")) {
        html->place = HTML_OUTSIDE;
        return false;
    }
    if (html->place == HTML_OPENING && !span_empty(text)) {
        bool is_trace = span_starts(text, "#") || line_header_parse(*line, &header, &body);

        html->place = is_trace ? HTML_TRACE : HTML_OUTSIDE;
    }
    if (html->place != HTML_TRACE)
        return false;
    if (html->is_string && !span_take_suffix(line, "\\n\\") && span_take_suffix(line, "\";")) {
        span_take_suffix(line, "\\n");
        html->place = HTML_OUTSIDE;
    }
    return true;
}
