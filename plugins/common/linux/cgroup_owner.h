/* Reads from a cgroup's path which container, pod and systemd unit it belongs to. */
#ifndef LINUX_CGROUP_OWNER_H
#define LINUX_CGROUP_OWNER_H

/* Whatever the path does not tell is "". With nested containers, this is the innermost. */
struct cgroup_owner {
    char container_id[65];
    const char *runtime; /* docker, podman, containerd or cri-o */
    char pod_uid[37];
    char unit[256]; /* the innermost service or scope */
};

void cgroup_owner_init(struct cgroup_owner *owner, const char *path);

#endif
