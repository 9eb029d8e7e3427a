#include "http.h"

#include "reply.h"

#include <stdio.h>
#include <zlib.h>

#define MAX_ANSWER        65536
#define MAX_RETRY_AFTER_S 3600
#define GZIP_WINDOW       (15 + 16)

static size_t keep_answer(char *data, size_t size, size_t count, void *context)
{
    struct tw_buffer *answer = context;

    if (answer->length < MAX_ANSWER)
        tw_buffer_add(answer, data, size * count);
    return size * count;
}

static int is_abandoned(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return atomic_load(&((struct http *)context)->abandoned);
}

static int add_header(struct http *http, const char *name, const char *value)
{
    struct curl_slist *longer;
    char *line;

    if (asprintf(&line, "%s: %s", name, value) < 0)
        return -ENOMEM;
    longer = curl_slist_append(http->headers, line);
    free(line);
    if (longer)
        http->headers = longer;
    return longer ? 0 : -ENOMEM;
}

int http_init(struct http *http, const struct settings *settings)
{
    char agent[64];
    CURL *curl;
    int error;

    *http = (struct http){.settings = settings};
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
        !(curl = http->curl = curl_easy_init()))
        return -ENOMEM;
    /* An empty value turns off a header that libcurl would add. */
    error =
        add_header(http, "Content-Type", "application/x-protobuf") | add_header(http, "Expect", "");
    if (settings->compresses)
        error |= add_header(http, "Content-Encoding", "gzip");
    for (uint32_t i = 0; i < settings->headers.count; i++)
        error |= add_header(http, settings->headers.items[i].key, settings->headers.items[i].value);
    snprintf(agent, sizeof(agent), "tracewire/%s", tw_version());

    /* Redirects stay off, as they would hand the headers and the trace to another server. */
    if (error || curl_easy_setopt(curl, CURLOPT_URL, settings->url) ||
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->headers) ||
        curl_easy_setopt(curl, CURLOPT_USERAGENT, agent) ||
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip") ||
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms) ||
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer) ||
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->answer) ||
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_abandoned) ||
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, http) ||
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L) ||
        curl_easy_setopt(curl, CURLOPT_SSLCERT, settings->client_certificate) ||
        curl_easy_setopt(curl, CURLOPT_SSLKEY, settings->client_key) ||
        curl_easy_setopt(curl, CURLOPT_KEYPASSWD, "") ||
        (settings->certificate && (curl_easy_setopt(curl, CURLOPT_CAINFO, settings->certificate) ||
                                   curl_easy_setopt(curl, CURLOPT_CAPATH, NULL))))
        return -ENOMEM;
    return 0;
}

void http_finish(struct http *http)
{
    if (http->curl) {
        curl_easy_cleanup(http->curl);
        curl_global_cleanup();
    }
    curl_slist_free_all(http->headers);
    tw_buffer_finish(&http->compressed);
    tw_buffer_finish(&http->answer);
}

static void compress_body(struct tw_buffer *out, const struct tw_buffer *body)
{
    z_stream stream = {.next_in = (Bytef *)body->data, .avail_in = body->length};

    tw_buffer_clear(out);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) !=
        Z_OK) {
        out->failed = true;
        return;
    }
    stream.avail_out = deflateBound(&stream, body->length);
    stream.next_out = (Bytef *)tw_buffer_reserve(out, stream.avail_out);
    out->failed = !stream.next_out || deflate(&stream, Z_FINISH) != Z_STREAM_END;
    out->length = stream.total_out;
    deflateEnd(&stream);
}

/* A receiver may quote the credential that it refuses, or a part of it. */
static bool quotes_header(const struct pairs *headers, const char *message)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        const char *value = headers->items[i].value;
        size_t length = strlen(value), piece = length < 6 ? length : 6;

        for (size_t at = 0; piece >= 4 && at + piece <= length; at++) {
            if (memmem(message, strlen(message), value + at, piece))
                return true;
        }
    }
    return false;
}

static struct outcome read_answer(struct http *http)
{
    struct outcome outcome = {.verdict = REFUSED};
    struct reply reply = {0};
    const char *type = NULL;
    curl_off_t seconds = 0;
    long status = 0;

    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);
    curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
    if (http->answer.length && (!type || strstr(type, "protobuf")))
        reply_init(&reply, http->answer.data, http->answer.length, status / 100 == 2);
    if (quotes_header(&http->settings->headers, reply.message))
        reply.message[0] = '\0';
    if (status / 100 == 2 && !(type && strstr(type, "text/html"))) {
        outcome = (struct outcome){.verdict = DELIVERED, .rejected = reply.rejected};
        if (reply.rejected || reply.message[0])
            snprintf(outcome.why, sizeof(outcome.why), "it %s%s%s",
                     reply.rejected ? "rejected some" : "warns", reply.message[0] ? ": " : "",
                     reply.message);
        return outcome;
    }
    if (status == 429 || status == 502 || status == 503 || status == 504) {
        outcome.verdict = TRY_AGAIN;
        if (seconds > 0)
            outcome.retry_after_ms =
                (seconds < MAX_RETRY_AFTER_S ? seconds : MAX_RETRY_AFTER_S) * 1000;
    }
    snprintf(outcome.why, sizeof(outcome.why), "it answered HTTP %ld%s%s%s", status,
             status / 100 == 3   ? ", a redirect, which is not followed"
             : status / 100 == 2 ? " with a web page, so it is no OTLP receiver"
                                 : "",
             reply.message[0] ? ": " : "", reply.message);
    return outcome;
}

struct outcome http_post(struct http *http, const struct tw_buffer *body)
{
    struct outcome outcome = {.verdict = TRY_AGAIN};
    CURLcode result = CURLE_OUT_OF_MEMORY;

    if (http->settings->compresses && !body->failed) {
        compress_body(&http->compressed, body);
        body = &http->compressed;
    }
    tw_buffer_clear(&http->answer);
    if (!body->failed && !curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body->data) &&
        !curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length))
        result = curl_easy_perform(http->curl);
    if (result == CURLE_OK)
        return read_answer(http);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CERTPROBLEM ||
        result == CURLE_SSL_CACERT_BADFILE || result == CURLE_UNSUPPORTED_PROTOCOL)
        outcome.verdict = REFUSED;
    snprintf(outcome.why, sizeof(outcome.why), "%s",
             result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_OPERATION_TIMEDOUT
                 ? "it did not answer in time"
             : result == CURLE_UNSUPPORTED_PROTOCOL
                 ? "it does not speak HTTP/1; is that the port for gRPC?"
                 : curl_easy_strerror(result));
    return outcome;
}
