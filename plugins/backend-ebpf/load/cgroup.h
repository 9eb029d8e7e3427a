/* Finding the cgroup that a user names. */
#ifndef EBPF_CGROUP_H
#define EBPF_CGROUP_H

/*
 * Opens a cgroup by its folder, or by its path in the unified hierarchy as events give it. Returns
 * a descriptor, or a negative errno: -EMEDIUMTYPE for a folder that is no cgroup of version 2.
 */
int cgroup_open(const char *path);

#endif
