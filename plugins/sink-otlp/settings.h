/* What the options and the OTEL_* variables say. An option comes before a variable. */
#ifndef OTLP_SETTINGS_H
#define OTLP_SETTINGS_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>

struct pair {
    char *key;
    const char *value; /* in the same allocation */
};

struct pairs {
    struct pair *items;
    uint32_t count, capacity;
};

struct settings {
    bool sends_logs; /* rather than spans */
    bool is_live;    /* a backend is among the sources, so the sink must never wait */
    char *url;       /* NULL if nothing is to be sent */
    char *shown_url; /* without its credentials and query */
    struct pairs headers, resource;
    const char *certificate, *client_certificate, *client_key; /* NULL for none */
    bool compresses;
    int64_t timeout_ms;
    size_t queue_limit;
};

#define SETTINGS_OPTION_COUNT 13
extern const struct tw_option settings_options[SETTINGS_OPTION_COUNT];

/* Returns 0, or fails through the host. Call finish either way. */
int settings_init(struct settings *settings, struct tw_host *host);
void settings_finish(struct settings *settings);

/* The value of that key, or NULL. */
const char *pairs_get(const struct pairs *pairs, const char *key);

#endif
