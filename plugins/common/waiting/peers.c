#include "peers.h"

#include <tracewire/sdk/base/array.h>

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <unistd.h>

/* A row of a table such as /proc/net/tcp. An end is an address and a port, in hexadecimal. */
struct row {
    char local[40], remote[40], inode[24];
};

static bool read_row(FILE *table, struct row *row)
{
    char line[256];

    return fgets(line, sizeof(line), table) &&
           sscanf(line, "%*s %39s %39s %*s %*s %*s %*s %*s %*s %23s", row->local, row->remote,
                  row->inode) == 3;
}

static void describe_end(struct peer *peer, const char *end)
{
    size_t words = strcspn(end, ":") / 8;
    uint32_t address[4] = {0};
    char text[INET6_ADDRSTRLEN];

    for (size_t i = 0; i < words && i < TW_COUNT_OF(address); i++) {
        char word[9] = "";

        address[i] = strtoul(memcpy(word, end + 8 * i, 8), NULL, 16);
    }
    if (end[8 * words] && inet_ntop(words > 1 ? AF_INET6 : AF_INET, address, text, sizeof(text)))
        snprintf(peer->address, sizeof(peer->address), words > 1 ? "[%s]:%lu" : "%s:%lu", text,
                 strtoul(end + 8 * words + 1, NULL, 16));
}

static bool search_table(FILE *table, uint64_t inode, struct peer *peer)
{
    struct row own, row;

    do {
        if (!read_row(table, &own))
            return false;
    } while (strtoull(own.inode, NULL, 10) != inode);
    describe_end(peer, own.remote[strspn(own.remote, "0:")] ? own.remote : own.local);
    for (fseek(table, 0, SEEK_SET); !peer->inode && read_row(table, &row);) {
        if (strcmp(row.local, own.remote) == 0 && strcmp(row.remote, own.local) == 0)
            peer->inode = strtoull(row.inode, NULL, 10);
    }
    return true;
}

/* Asks the kernel for a Unix socket's name, if it has one, and its peer. */
static uint32_t ask_unix(uint32_t inode, struct peer *peer)
{
    struct {
        struct nlmsghdr head;
        struct unix_diag_req body;
    } request = {
        {.nlmsg_len = sizeof(request),
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_UNIX,
         .udiag_ino = inode,
         .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
         .udiag_cookie = {~0U, ~0U}},
    };
    struct {
        struct nlmsghdr head;
        struct unix_diag_msg body;
        struct rtattr attributes[128];
    } reply = {0};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    ssize_t left = fd >= 0 && send(fd, &request, sizeof(request), 0) > 0
                       ? recv(fd, &reply, sizeof(reply), MSG_DONTWAIT)
                       : 0;
    uint32_t other = 0;

    if (fd >= 0)
        close(fd);
    left -= (ssize_t)(sizeof(reply) - sizeof(reply.attributes));
    for (struct rtattr *at = reply.attributes;
         reply.head.nlmsg_type == SOCK_DIAG_BY_FAMILY && RTA_OK(at, left);
         at = RTA_NEXT(at, left)) {
        const char *data = RTA_DATA(at);

        if (at->rta_type == UNIX_DIAG_PEER)
            memcpy(&other, data, sizeof(other));
        else if (at->rta_type == UNIX_DIAG_NAME)
            snprintf(peer->address, sizeof(peer->address), "%c%.*s", *data ? *data : '@',
                     (int)RTA_PAYLOAD(at) - 1, data + 1);
    }
    return other;
}

struct peer peer_find(int task, uint64_t inode)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    struct peer peer = {.inode = 0};
    bool is_found = false;

    for (size_t i = 0; i < TW_COUNT_OF(tables) && !is_found; i++) {
        int fd = procfs_open_file(task, tables[i]);
        FILE *table = fd >= 0 ? fdopen(fd, "r") : NULL;

        is_found = table && search_table(table, inode, &peer);
        if (table)
            fclose(table);
        else if (fd >= 0)
            close(fd);
    }
    if (!is_found && (peer.inode = ask_unix(inode, &peer)))
        ask_unix(peer.inode, &peer);
    return peer;
}
