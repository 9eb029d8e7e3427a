#include "binary/label/pointer.h"

#include "base/bytes.h"

#include <tracewire/sdk/base/words.h>

#include <arpa/inet.h>
#include <errno.h>

/* Adds the bytes in hexadecimal, where the pattern has an x for each. */
static int pattern_print(struct tw_buffer *out, const char *pattern, struct span bytes)
{
    size_t needed = 0;

    for (const char *at = pattern; *at; at++)
        needed += *at == 'x';
    if (span_length(bytes) < needed)
        return -EINVAL;
    for (; *pattern; pattern++) {
        if (*pattern == 'x')
            tw_buffer_add_hex_bytes(out, bytes.at++, 1);
        else
            tw_buffer_add_char(out, *pattern);
    }
    return 0;
}

static int address_print(struct tw_buffer *out, int family, struct span bytes)
{
    char text[INET6_ADDRSTRLEN];

    if (span_length(bytes) < (family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr)))
        return -EINVAL;
    tw_buffer_add_string(out, inet_ntop(family, bytes.at, text, sizeof(text)));
    return 0;
}

static int socket_print(struct tw_buffer *out, bool with_port, struct span bytes, bool big_endian)
{
    int family = span_length(bytes) < 8 ? AF_UNSPEC : (int)bytes_load(bytes.at, 2, big_endian);
    bool is_long = family == AF_INET6 && span_length(bytes) >= 24;

    if (family != AF_INET && !is_long)
        return -EINVAL;
    tw_buffer_add(out, "[", is_long && with_port);
    address_print(out, family, (struct span){bytes.at + (is_long ? 8 : 4), bytes.end});
    tw_buffer_add(out, "]", is_long && with_port);
    if (with_port)
        tw_buffer_printf(out, ":%u", (unsigned)bytes_load(bytes.at + 2, 2, true));
    return 0;
}

int pointer_print(struct tw_buffer *out, const char *extension, struct span bytes, bool big_endian)
{
    if (tw_word_is_in(extension, "I4 I6c"))
        return address_print(out, extension[1] == '4' ? AF_INET : AF_INET6, bytes);
    if (tw_word_is_in(extension, "ISc ISpc IScp"))
        return socket_print(out, strchr(extension, 'p'), bytes, big_endian);
    if (tw_word_is_in(extension, "I6"))
        return pattern_print(out, "xx:xx:xx:xx:xx:xx:xx:xx", bytes);
    if (tw_word_is_in(extension, "M"))
        return pattern_print(out, "x:x:x:x:x:x", bytes);
    return tw_word_is_in(extension, "U Ub") ? pattern_print(out, "xxxx-xx-xx-xx-xxxxxx", bytes)
                                            : -EINVAL;
}
