#include "settings.h"

#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>

#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_MS 10000
#define MAX_TIMEOUT_MS     3600000
#define MAX_HEADERS_FILE   65536
#define BLANKS             " \t\r"

/* Headers have no option, since other users can read a command line. */
const struct tw_option settings_options[] = {
    TW_OPTION(STRING, "endpoint", "URL", NULL,
              "Send to this OTLP/HTTP receiver; by default OTEL_EXPORTER_OTLP_ENDPOINT."),
    TW_OPTION(CHOICE, "signal", "auto|traces|logs", "auto",
              "Send a span for each exec, or a log record for each event; auto means logs when a "
              "backend runs without a command."),
    TW_OPTION(STRING, "headers-file", "PATH", NULL,
              "Send the headers in this file, one 'Name: value' a line."),
    TW_OPTION(STRING, "certificate", "PATH", NULL, "Trust the certificates in this PEM file."),
    TW_OPTION(STRING, "client-certificate", "PATH", NULL, "Present this PEM certificate."),
    TW_OPTION(STRING, "client-key", "PATH", NULL, "The key of the client certificate."),
    TW_OPTION(CHOICE, "compression", "gzip|none", NULL, "How to compress; by default with gzip."),
    TW_OPTION(INT, "timeout", "MS", NULL,
              "Wait this long for an answer, and for the receiver at the end; by default 10000."),
    TW_OPTION(SIZE, "queue-limit", "SIZE", "16M", "Keep at most this much that is not yet sent."),
    TW_OPTION(MAP, "resource", "KEY=VALUE", NULL, "Add this attribute to the resource."),
    TW_OPTION(BOOL, "send-env", NULL, NULL, "Send each exec's environment too."),
    TW_OPTION(BOOL, "send-exits", NULL, NULL, "With logs, send a record for each exit too."),
    TW_OPTION(BOOL, "keep-secrets", NULL, NULL,
              "Send credentials. Beside another sink, that takes show-secrets."),
};

/* To OpenTelemetry an empty variable is one that is not set. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* OTEL_EXPORTER_OTLP_TRACES_NAME or OTEL_EXPORTER_OTLP_LOGS_NAME. */
static const char *signal_variable(const struct settings *settings, const char *name)
{
    char full[80];

    snprintf(full, sizeof(full), "OTEL_EXPORTER_OTLP_%s_%s",
             settings->sends_logs ? "LOGS" : "TRACES", name);
    return variable(full);
}

/* That, or else OTEL_EXPORTER_OTLP_NAME. */
static const char *exporter_variable(const struct settings *settings, const char *name)
{
    const char *value = signal_variable(settings, name);
    char full[80];

    snprintf(full, sizeof(full), "OTEL_EXPORTER_OTLP_%s", name);
    return value ? value : variable(full);
}

/* Whether a variable's value is one of the words, or lists one. Case and blanks do not count. */
static bool says(const char *value, const char *words)
{
    char word[32];

    while (value && *(value += strspn(value, "," BLANKS))) {
        size_t length = 0;

        for (; *value && !strchr("," BLANKS, *value); value++) {
            if (length < sizeof(word) - 1)
                word[length++] = (char)(*value >= 'A' && *value <= 'Z' ? *value | 0x20 : *value);
        }
        word[length] = '\0';
        if (tw_word_is_in(word, words))
            return true;
    }
    return false;
}

/* A variable that makes no sense is ignored with a warning, as the specification asks. */
static void expect_word(struct tw_host *host, const char *name, const char *value,
                        const char *words)
{
    if (value && !says(value, words))
        tw_sink_notice(host, TW_EVENT_WARNING, "otlp: %s=%.40s is ignored, as it is none of: %s",
                       name, value, words);
}

const char *pairs_get(const struct pairs *pairs, const char *key)
{
    for (uint32_t i = 0; i < pairs->count; i++) {
        if (strcmp(pairs->items[i].key, key) == 0)
            return pairs->items[i].value;
    }
    return NULL;
}

/* A later value replaces an earlier one. */
static int pairs_put(struct pairs *pairs, const char *key, const char *value)
{
    char *copy = malloc(strlen(key) + strlen(value) + 2), *rest;

    if (!copy)
        return -ENOMEM;
    rest = stpcpy(copy, key) + 1;
    memcpy(rest, value, strlen(value) + 1);
    for (uint32_t i = 0; i < pairs->count; i++) {
        if (strcmp(pairs->items[i].key, key) == 0) {
            free(pairs->items[i].key);
            pairs->items[i] = (struct pair){copy, rest};
            return 0;
        }
    }
    if (TW_ARRAY_ADD(pairs, (struct pair){copy, rest}) == 0)
        return 0;
    free(copy);
    return -ENOMEM;
}

static void pairs_finish(struct pairs *pairs)
{
    for (uint32_t i = 0; i < pairs->count; i++)
        free(pairs->items[i].key);
    TW_ARRAY_FINISH(pairs);
}

static char *trim(char *text)
{
    char *end = strchr(text, '\0');

    while (end > text && strchr(BLANKS "\n", end[-1]))
        *--end = '\0';
    return text + strspn(text, BLANKS);
}

/* Reads "key=value,key=value" with percent-encoded values or, from a file, lines of "key: value".
 */
static int pairs_read(struct pairs *pairs, const char *text, bool is_file)
{
    char *copy = strdup(text ? text : ""), *rest = copy, *item;
    int error = copy ? 0 : -ENOMEM;

    while (!error && (item = strsep(&rest, is_file ? "\n" : ","))) {
        char *value = item = trim(item), *key, *decoded;

        if (!*item || (is_file && *item == '#'))
            continue;
        key = trim(strsep(&value, is_file ? ":=" : "="));
        if (!value || !*key) {
            error = -EINVAL;
        } else if (is_file) {
            error = pairs_put(pairs, key, trim(value));
        } else {
            decoded = curl_easy_unescape(NULL, trim(value), 0, NULL);
            error = decoded ? pairs_put(pairs, key, decoded) : -ENOMEM;
            curl_free(decoded);
        }
    }
    free(copy);
    return error;
}

static int read_headers_file(struct settings *settings, const char *path)
{
    char text[MAX_HEADERS_FILE + 1];
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, sizeof(text), file) : 0;
    int error = !file || ferror(file) ? -errno : length == sizeof(text) ? -EFBIG : 0;

    if (file)
        fclose(file);
    if (error)
        return error;
    text[length] = '\0';
    if (strlen(text) != length)
        return -EINVAL;
    return pairs_read(&settings->headers, text + tw_text_bom_length(text, length), true);
}

/* A line break in a header would start another. */
static bool headers_are_valid(const struct pairs *headers)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        for (const char *at = headers->items[i].key; *at; at++) {
            if (*at <= ' ' || *at > '~' || *at == ':')
                return false;
        }
        if (strpbrk(headers->items[i].value, "\r\n"))
            return false;
    }
    return true;
}

/* No message here may quote a header. */
static int read_headers(struct settings *settings, struct tw_host *host)
{
    const char *path = tw_host_option_string(host, "headers-file");
    int error = pairs_read(&settings->headers, exporter_variable(settings, "HEADERS"), false);

    if (error == -EINVAL || !headers_are_valid(&settings->headers))
        return tw_host_fail(
            host, -EINVAL,
            "OTEL_EXPORTER_OTLP_HEADERS must read name=value,name=value, with no line break");
    if (error || !path)
        return error;
    error = read_headers_file(settings, path);
    if (error == -EINVAL || !headers_are_valid(&settings->headers))
        return tw_host_fail_option(host, "headers-file",
                                   "%s must be UTF-8 text with one 'Name: value' a line", path);
    return error ? tw_host_fail_option(host, "headers-file", "cannot read %s: %s", path,
                                       strerror(-error))
                 : 0;
}

static int read_resource(struct settings *settings, struct tw_host *host)
{
    int error = pairs_read(&settings->resource, variable("OTEL_RESOURCE_ATTRIBUTES"), false);
    const char *value = variable("OTEL_SERVICE_NAME");

    if (error == -EINVAL) {
        tw_sink_notice(
            host, TW_EVENT_WARNING,
            "otlp: OTEL_RESOURCE_ATTRIBUTES is ignored, as it does not read key=value,key=value");
        pairs_finish(&settings->resource);
        error = 0;
    }
    if (!error && value)
        error = pairs_put(&settings->resource, "service.name", value);
    for (const struct tw_value *item = tw_value_first(tw_host_option(host, "resource"));
         !error && tw_value_bytes(item, &value, NULL) == TW_OK; item = tw_value_next(item))
        error = pairs_put(&settings->resource, tw_value_key(item, NULL), value);
    return error;
}

/* Adds /v1/traces or /v1/logs to the URL's path, in place of either if it is there already. */
static bool add_signal_path(CURLU *url, bool sends_logs)
{
    char *path = NULL, *longer = NULL, *signal;
    bool added = curl_url_get(url, CURLUPART_PATH, &path, 0) == CURLUE_OK;

    if (added && path[strlen(path) - 1] == '/')
        path[strlen(path) - 1] = '\0';
    if (added && (signal = strstr(path, "/v1/")) && tw_word_is_in(signal, "/v1/traces /v1/logs"))
        *signal = '\0';
    added = added && asprintf(&longer, "%s/v1/%s", path, sends_logs ? "logs" : "traces") >= 0;
    if (added) {
        added = curl_url_set(url, CURLUPART_PATH, longer, 0) == CURLUE_OK;
        free(longer);
    }
    curl_free(path);
    return added;
}

static int make_urls(struct settings *settings, const char *text, bool is_exact)
{
    static const CURLUPart private[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY};
    CURLU *url = curl_url();

    if (url && (tw_word_starts_with(text, "http://") || tw_word_starts_with(text, "https://")) &&
        curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        (is_exact || add_signal_path(url, settings->sends_logs))) {
        curl_url_get(url, CURLUPART_URL, &settings->url, 0);
        for (size_t i = 0; i < TW_COUNT_OF(private); i++)
            curl_url_set(url, private[i], NULL, 0);
        curl_url_get(url, CURLUPART_URL, &settings->shown_url, 0);
    }
    curl_url_cleanup(url);
    return settings->url && settings->shown_url ? 0 : -EINVAL;
}

static bool is_switched_off(const struct settings *settings, struct tw_host *host)
{
    const char *name = settings->sends_logs ? "OTEL_LOGS_EXPORTER" : "OTEL_TRACES_EXPORTER";
    const char *exporters = variable(name), *disabled = variable("OTEL_SDK_DISABLED");
    bool has_none = says(exporters, "none") && !says(exporters, "otlp");

    expect_word(host, "OTEL_SDK_DISABLED", disabled, "true false");
    expect_word(host, name, exporters, "otlp none");
    if (!has_none && !says(disabled, "true"))
        return false;
    tw_sink_notice(host, TW_EVENT_INFO, "otlp: nothing is sent, since %s is %s",
                   has_none ? name : "OTEL_SDK_DISABLED", has_none ? "none" : "true");
    return true;
}

static int read_endpoint(struct settings *settings, struct tw_host *host)
{
    static const char form[] = "must be a URL such as http://localhost:4318";
    const char *given = tw_host_option_string(host, "endpoint");
    const char *text = exporter_variable(settings, "ENDPOINT");
    const char *protocol = exporter_variable(settings, "PROTOCOL");
    const struct tw_plugin *source = tw_host_source_plugin(host, 0);

    if (is_switched_off(settings, host))
        return 0;
    if (!says(protocol, "grpc"))
        expect_word(host, "OTEL_EXPORTER_OTLP_PROTOCOL", protocol, "http/protobuf");
    if (given)
        return make_urls(settings, given, false) < 0 ? tw_host_fail_option(host, "endpoint", form)
                                                     : 0;
    /* The samples of `plugins --test` go only where they are expressly sent. */
    if (source && strcmp(source->name, "sample") == 0)
        return 0;
    if (!text)
        return tw_host_fail(
            host, -EINVAL,
            "otlp needs a receiver: give --endpoint URL, or set OTEL_EXPORTER_OTLP_ENDPOINT");
    if (says(protocol, "grpc"))
        return tw_host_fail(
            host, -EINVAL,
            "OTEL_EXPORTER_OTLP_PROTOCOL is grpc, but otlp speaks only http/protobuf: "
            "give the receiver's HTTP address, usually on port 4318, with --endpoint");
    if (make_urls(settings, text, signal_variable(settings, "ENDPOINT") != NULL) < 0)
        return tw_host_fail(host, -EINVAL, "OTEL_EXPORTER_OTLP_ENDPOINT %s", form);
    return 0;
}

static int read_tls(struct settings *settings, struct tw_host *host)
{
    const struct {
        const char *option, *variable, **path;
    } files[] = {
        {"certificate", "CERTIFICATE", &settings->certificate},
        {"client-certificate", "CLIENT_CERTIFICATE", &settings->client_certificate},
        {"client-key", "CLIENT_KEY", &settings->client_key},
    };

    for (size_t i = 0; i < TW_COUNT_OF(files); i++) {
        const char *path = tw_host_option_string(host, files[i].option);

        *files[i].path = path = path ? path : exporter_variable(settings, files[i].variable);
        if (path && eaccess(path, R_OK) < 0)
            return tw_host_fail(host, -errno, "otlp cannot read its %s %s: %s", files[i].option,
                                path, strerror(errno));
    }
    return 0;
}

static int read_transfer(struct settings *settings, struct tw_host *host)
{
    const char *compression = tw_host_option_string(host, "compression");
    const char *timeout = exporter_variable(settings, "TIMEOUT");
    char *end;

    compression = compression ? compression : exporter_variable(settings, "COMPRESSION");
    settings->compresses = !says(compression, "none");
    expect_word(host, "OTEL_EXPORTER_OTLP_COMPRESSION", compression, "gzip none");
    settings->queue_limit = tw_host_option_int(host, "queue-limit");
    if (settings->queue_limit == 0)
        return tw_host_fail_option(host, "queue-limit", "must be more than 0");
    if (tw_host_option(host, "timeout")) {
        settings->timeout_ms = tw_host_option_int(host, "timeout");
        if (settings->timeout_ms < 1 || settings->timeout_ms > MAX_TIMEOUT_MS)
            return tw_host_fail_option(host, "timeout", "must be from 1 to %d", MAX_TIMEOUT_MS);
    } else if (timeout) {
        long long number = strtoll(timeout, &end, 10);

        if (*end || number < 0)
            tw_sink_notice(
                host, TW_EVENT_WARNING,
                "otlp: OTEL_EXPORTER_OTLP_TIMEOUT is ignored, as it is no number of milliseconds");
        else
            settings->timeout_ms = number && number < MAX_TIMEOUT_MS ? number : MAX_TIMEOUT_MS;
    }
    return 0;
}

int settings_init(struct settings *settings, struct tw_host *host)
{
    static int (*const steps[])(struct settings *, struct tw_host *) = {
        read_endpoint, read_headers, read_tls, read_transfer, read_resource,
    };
    const char *signal = tw_host_option_string(host, "signal");
    const struct tw_plugin *source;
    int error = 0;

    *settings = (struct settings){.timeout_ms = DEFAULT_TIMEOUT_MS};
    for (uint32_t i = 0; (source = tw_host_source_plugin(host, i)); i++)
        settings->is_live |= source->role == TW_ROLE_BACKEND;
    if (strcmp(signal, "auto") == 0)
        settings->sends_logs = settings->is_live && tw_host_query(host, TW_QUERY_HAS_COMMAND) == 0;
    else
        settings->sends_logs = strcmp(signal, "logs") == 0;
    for (size_t i = 0; !error && i < TW_COUNT_OF(steps); i++)
        error = steps[i](settings, host);
    return error;
}

void settings_finish(struct settings *settings)
{
    curl_free(settings->url);
    curl_free(settings->shown_url);
    pairs_finish(&settings->headers);
    pairs_finish(&settings->resource);
}
