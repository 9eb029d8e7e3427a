#include "gate/baseline.h"

#include <tracewire/sdk/text/text.h>

#include <jansson.h>
#include <stdio.h>

#define FINGERPRINT "fingerprint"

/* A fingerprint is written escaped, so that it is a plain string whatever bytes its paths have. */
static uint32_t find(const struct baseline *baseline, struct tw_buffer *escaped,
                     const char *fingerprint)
{
    tw_text_escape(escaped, fingerprint, strlen(fingerprint));
    return tw_intern_find(&baseline->fingerprints, tw_buffer_string(escaped), escaped->length);
}

static int add_fingerprints(struct baseline *baseline, json_t *value)
{
    const char *key, *own = json_string_value(json_object_get(value, FINGERPRINT));
    json_t *item;
    size_t index;

    if (own && !tw_intern_add(&baseline->fingerprints, own, strlen(own)))
        return -ENOMEM;
    json_array_foreach(value, index, item)
    {
        if (add_fingerprints(baseline, item) < 0)
            return -ENOMEM;
    }
    json_object_foreach(value, key, item)
    {
        if (add_fingerprints(baseline, item) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int parse(struct baseline *baseline, struct tw_host *host, const char *path,
                 const char *name, const char *text, size_t length)
{
    size_t start = tw_text_bom_length(text, length);
    json_error_t problem;
    json_t *answer = json_loadb(text + start, length - start, 0, &problem);
    const char *report = json_string_value(json_object_get(answer, "report"));
    int error = 0;

    if (!answer)
        error = tw_host_fail_option(host, "baseline", "%s:%d: not JSON in UTF-8: %s", path,
                                    problem.line, problem.text);
    else if (!report || strcmp(report, name) != 0 || !json_object_get(answer, "verdict"))
        error = tw_host_fail_option(
            host, "baseline",
            "%s is not a verdict of '%s'; make it by running this gate with --format json", path,
            name);
    else if (add_fingerprints(baseline, answer) < 0)
        error = tw_host_fail(host, -ENOMEM, "out of memory");
    json_decref(answer);
    return error;
}

int baseline_load(struct baseline *baseline, struct tw_host *host, const char *name)
{
    const char *path = tw_host_option_string(host, "baseline");
    char *text = NULL;
    size_t size = 0;
    int error;

    if (!path)
        return 0;

    FILE *file = fopen(path, "re");
    ssize_t length = file ? getdelim(&text, &size, '\0', file) : -1;
    if (length < 0 && !(file && feof(file)))
        error = tw_host_fail_option(host, "baseline", "cannot read %s: %s", path, strerror(errno));
    else
        error = parse(baseline, host, path, name, length < 0 ? "" : text,
                      length < 0 ? 0 : (size_t)length);
    if (file)
        fclose(file);
    free(text);
    return error;
}

void baseline_finish(struct baseline *baseline)
{
    tw_intern_finish(&baseline->fingerprints);
}

bool baseline_has(const struct baseline *baseline, const char *fingerprint)
{
    struct tw_buffer escaped = {0};
    bool is_known = baseline->fingerprints.count > 0 && find(baseline, &escaped, fingerprint);

    tw_buffer_finish(&escaped);
    return is_known;
}

void baseline_write(const struct baseline *baseline, struct tw_report *report,
                    const char *fingerprint)
{
    struct tw_buffer escaped = {0};

    if (find(baseline, &escaped, fingerprint))
        tw_json_write_bool(&report->out, "known", true);
    tw_json_write_string(&report->out, FINGERPRINT, tw_buffer_string(&escaped));
    report->out.failed |= escaped.failed;
    tw_buffer_finish(&escaped);
}

void baseline_print_known(struct tw_report *report, uint64_t count)
{
    if (count == 0)
        return;
    tw_report_say(report, TW_STYLE_PLAIN, "The baseline accepts ");
    tw_report_count(report, count, "known finding");
    tw_report_say(report, TW_STYLE_PLAIN, ".\n");
}
