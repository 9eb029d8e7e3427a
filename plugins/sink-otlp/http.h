/* One OTLP/HTTP request at a time, and what its answer means. */
#ifndef OTLP_HTTP_H
#define OTLP_HTTP_H

#include "settings.h"

#include <tracewire/sdk/base/buffer.h>

#include <curl/curl.h>
#include <stdatomic.h>

struct http {
    const struct settings *settings;
    CURL *curl;
    struct curl_slist *headers;
    struct tw_buffer compressed, answer;
    atomic_bool abandoned; /* another thread sets it to end the request within a second */
};

struct outcome {
    enum { DELIVERED, TRY_AGAIN, REFUSED } verdict;
    uint64_t rejected;      /* of a request that was delivered */
    int64_t retry_after_ms; /* 0 if the receiver did not say */
    char why[320];          /* "" if all went well; never with a header's value */
};

/* Returns 0 or -ENOMEM. Call finish either way. */
int http_init(struct http *http, const struct settings *settings);
void http_finish(struct http *http);

struct outcome http_post(struct http *http, const struct tw_buffer *body);

#endif
