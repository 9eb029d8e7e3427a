/* Network events, and the warning that a daemon outside the trace may be doing a program's work. */
#include "lexical_path.h"
#include "touch_state.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/hash.h>

#include <arpa/inet.h>
#include <errno.h>
#include <stddef.h>
#include <sys/un.h>

#define DNS_PORT 53

/* A socket address, taken apart. */
struct peer {
    int family;
    const char *text; /* the address, or the path of a Unix socket; NULL if that is unknown */
    size_t length;
    int port;
    bool is_local;
    char address[INET6_ADDRSTRLEN];
};

static int read_unix(struct touches *touches, const struct network_touch *touch,
                     const struct sockaddr_un *address, struct peer *peer)
{
    size_t length = touch->length - offsetof(struct sockaddr_un, sun_path);

    if (touch->length <= offsetof(struct sockaddr_un, sun_path) || touch->length > sizeof(*address))
        return -EINVAL;
    peer->is_local = true;
    if (address->sun_path[0]) {
        peer->text = lexical_path(&touches->path, touch->root, touch->cwd, address->sun_path);
    } else {
        tw_buffer_clear(&touches->path);
        tw_buffer_add_char(&touches->path, '@');
        tw_buffer_add(&touches->path, address->sun_path + 1, length - 1);
        peer->text = tw_buffer_string(&touches->path);
    }
    peer->length = peer->text && !touches->path.failed ? touches->path.length : 0;
    return 0;
}

static int read_peer(struct touches *touches, const struct network_touch *touch, struct peer *peer)
{
    union {
        struct sockaddr_storage storage; /* longer than any, so that a path ends in a NUL */
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } address = {.storage = {0}};
    const struct in6_addr *v6 = &address.v6.sin6_addr;

    memcpy(&address, touch->address,
           touch->length < sizeof(address.local) ? touch->length : sizeof(address.local));
    *peer = (struct peer){.family = address.storage.ss_family, .port = ntohs(address.v4.sin_port)};
    if (peer->family == AF_UNIX) {
        peer->port = 0;
        return read_unix(touches, touch, &address.local, peer);
    }
    if (peer->family == AF_INET && touch->length >= sizeof(address.v4)) {
        peer->text = inet_ntop(AF_INET, &address.v4.sin_addr, peer->address, INET6_ADDRSTRLEN);
        peer->is_local = ntohl(address.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET ||
                         !address.v4.sin_addr.s_addr;
    } else if (peer->family == AF_INET6 &&
               touch->length >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
        peer->text = inet_ntop(AF_INET6, v6, peer->address, INET6_ADDRSTRLEN);
        peer->is_local = IN6_IS_ADDR_LOOPBACK(v6) || IN6_IS_ADDR_UNSPECIFIED(v6) ||
                         (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
    } else {
        return -EAFNOSUPPORT;
    }
    peer->length = strlen(peer->address);
    return 0;
}

/* The C library asks these for names and users, and logs to them. They do nobody's work. */
static bool is_system_service(const struct peer *peer)
{
    static const char *const prefixes[] = {
        "/dev/log",
        "/run/nscd/",
        "/var/run/nscd/",
        "/var/lib/sss/",
        "/run/systemd/journal/",
        "/run/systemd/resolve/",
        "/run/systemd/userdb/",
        "/run/avahi-daemon/",
        "/var/run/avahi-daemon/",
    };

    for (size_t i = 0; i < TW_COUNT_OF(prefixes); i++) {
        if (strncmp(peer->text, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return peer->port == DNS_PORT;
}

/* Warns once of each local address that was reached although no traced program had bound it. */
static void watch_for_daemon(struct touches *touches, enum network_op op,
                             const struct network_touch *touch, const struct peer *peer)
{
    bool is_unix = peer->family == AF_UNIX;
    uint64_t key = is_unix ? tw_hash_bytes(peer->text, peer->length) : (uint64_t)peer->port;
    struct tw_buffer *message = &touches->scratch;

    if (op == NETWORK_SEND || touch->type == SOCK_DGRAM ||
        (touch->result < 0 && (touch->result != -EINPROGRESS || touch->outcome_follows)) ||
        tw_idmap_get(&touches->known_listeners, key))
        return;
    if (op == NETWORK_CONNECT && (!peer->is_local || is_system_service(peer)))
        return;
    touch_remember(&touches->known_listeners, key, 1);
    if (op == NETWORK_BIND)
        return;
    tw_buffer_clear(message);
    tw_buffer_printf(message, "this program contacted %s", peer->text);
    if (!is_unix)
        tw_buffer_printf(message, " port %d", peer->port);
    tw_buffer_add_string(message, ", where no traced program listens; if a daemon there works for "
                                  "it, the files that the daemon uses are not in the trace");
    touches_skipped(touches, touch->pid, touch->time_ns, NULL, "daemon", tw_buffer_string(message));
}

static void send_event(struct touches *touches, enum network_op op,
                       const struct network_touch *touch, const struct peer *peer)
{
    static const char *const op_names[] = {TW_OP_CONNECT, TW_OP_BIND, TW_OP_SEND};
    struct tw_builder *builder = touches->builder;
    struct program *program = program_of(touches, touch->pid);
    int result = touch->result < 0 ? touch->result : 0;
    uint64_t key =
        tw_hash_add(tw_hash_bytes(peer->text, peer->length),
                    tw_idmap_key(op << 16 | (unsigned)touch->type, (uint32_t)peer->port)) +
        (result == -EINPROGRESS);

    /* A retry is no repeat if it ends differently. */
    if (!program || tw_idmap_get(&program->reported, key) == (uint64_t)(1 - (int64_t)result))
        return;
    touch_remember(&program->reported, key, (uint64_t)(1 - (int64_t)result));

    touch_begin(touches, TW_EVENT_NETWORK, touch->pid, touch->time_ns);
    tw_build_string(builder, TW_FIELD_OP, op_names[op]);
    if (!peer->text) {
        tw_build_error(builder, TW_FIELD_PATH, "the path could not be read");
    } else if (peer->family == AF_UNIX) {
        tw_build_bytes(builder, TW_FIELD_PATH, peer->text, peer->length);
    } else {
        tw_build_string(builder, TW_FIELD_ADDRESS, peer->text);
        tw_build_int(builder, TW_FIELD_PORT, peer->port);
        if (touch->type == SOCK_STREAM || touch->type == SOCK_DGRAM)
            tw_build_string(builder, TW_FIELD_PROTOCOL, touch->type == SOCK_STREAM ? "tcp" : "udp");
    }
    tw_build_int(builder, TW_FIELD_RESULT, result);
    touch_send(touches);
}

static bool may_leave_the_machine(int family)
{
    return family != AF_UNSPEC && family != AF_UNIX && family != AF_NETLINK && family != AF_ALG;
}

void touches_network(struct touches *touches, enum network_op op, const struct network_touch *touch)
{
    struct peer peer;

    if (!touch->address) { /* It may also have been a daemon's, which would hide files. */
        touches_skipped(touches, touch->pid, touch->time_ns,
                        op == NETWORK_CONNECT ? NULL : TW_EVENT_NETWORK, "unreadable",
                        "this program used a socket address that could not be read");
        return;
    }
    if (read_peer(touches, touch, &peer) < 0) {
        if (touch->result >= 0 && may_leave_the_machine(peer.family))
            touches_skipped(touches, touch->pid, touch->time_ns, TW_EVENT_NETWORK, "socket-family",
                            "this program used a socket that is not IPv4, IPv6 or Unix; its peers "
                            "are not in the trace");
        return;
    }
    if (touches->collected & TW_COLLECTED_NETWORK)
        send_event(touches, op, touch, &peer);
    if (peer.text && (touches->collected & TW_COLLECTED_FILE) &&
        tw_host_query(touches->host, TW_QUERY_HAS_COMMAND))
        watch_for_daemon(touches, op, touch, &peer);
}
