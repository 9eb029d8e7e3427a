/* The layout of ABI 1's structs. A later release may append members, and change nothing else. */
#include <tracewire/plugin.h>

/* A member that comes after that many 32-bit numbers and that many pointers. */
#define AT(type, member, numbers, pointers)                                                        \
    _Static_assert(offsetof(struct type, member) ==                                                \
                       (size_t)4 * (numbers) + sizeof(void *) * (pointers),                        \
                   #type "." #member " has moved")

AT(tw_option, size, 0, 0);
AT(tw_option, type, 1, 0);
AT(tw_option, name, 2, 0);
AT(tw_option, value_name, 2, 1);
AT(tw_option, default_value, 2, 2);
AT(tw_option, help, 2, 3);

AT(tw_plugin, size, 0, 0);
AT(tw_plugin, abi, 1, 0);
AT(tw_plugin, role, 2, 0);
AT(tw_plugin, flags, 3, 0);
AT(tw_plugin, name, 4, 0);
AT(tw_plugin, summary, 4, 1);
AT(tw_plugin, options, 4, 2);
AT(tw_plugin, option_count, 4, 3);
AT(tw_plugin, default_filter, 4, 4);
AT(tw_plugin, default_output, 4, 5);
AT(tw_plugin, create, 4, 6);
AT(tw_plugin, destroy, 4, 7);
AT(tw_plugin, prepare, 4, 8);
AT(tw_plugin, start, 4, 9);
AT(tw_plugin, finish, 4, 10);
AT(tw_plugin, probe, 4, 11);
AT(tw_plugin, setup_command, 4, 12);
AT(tw_plugin, run, 4, 13);
AT(tw_plugin, write, 4, 14);
AT(tw_plugin, flush, 4, 15);
AT(tw_plugin, ready, 4, 16);
AT(tw_plugin, signal, 4, 17);
AT(tw_plugin, needs, 4, 18);
AT(tw_plugin, timer, 4, 19);
AT(tw_plugin, kinds, 4, 20);
AT(tw_plugin, transform, 4, 21);
AT(tw_plugin, default_backend, 4, 22);

/* With tail padding, a later member could not be told from it by the size. */
#define ENDS_WITH(type, member)                                                                    \
    _Static_assert(sizeof(struct type) == offsetof(struct type, member) + sizeof(void *),          \
                   #type " has grown: assert its new members here")

ENDS_WITH(tw_option, help);
ENDS_WITH(tw_plugin, default_backend);
