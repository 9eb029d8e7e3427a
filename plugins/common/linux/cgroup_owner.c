#include "cgroup_owner.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

#include <limits.h>

#define HEX       "0123456789abcdef"
#define ID_LENGTH 64

/*
 * With the systemd driver a container's folder is PREFIX-ID.scope, and with cgroupfs PREFIX-ID or
 * just ID. containerd may also write SLICE:PREFIX:ID. A monitor, as in libpod-conmon-ID.scope,
 * runs outside its container.
 */
static const struct {
    const char *prefix;
    const char *runtime;
} runtimes[] = {
    {"docker", "docker"},      {"moby", "docker"},
    {"libpod", "podman"},      {"libpod-payload", "podman"},
    {"crio", "cri-o"},         {"cri-containerd", "containerd"},
    {"nerdctl", "containerd"}, {"containerd", "containerd"},
    {"k8s.io", "containerd"},  {"default", "containerd"},
};

static const char *runtime_named(const char *name)
{
    for (size_t i = 0; i < TW_COUNT_OF(runtimes); i++) {
        if (strcmp(name, runtimes[i].prefix) == 0)
            return runtimes[i].runtime;
    }
    return NULL;
}

/* Cuts the suffix off the name, and returns whether it was there. */
static bool cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);

    if (length <= suffix_length || strcmp(name + length - suffix_length, suffix) != 0)
        return false;
    name[length - suffix_length] = '\0';
    return true;
}

/* "podUID" or "kubepods-burstable-podUID.slice". A static pod's uid is a hash without dashes. */
static void read_pod(struct cgroup_owner *owner, const char *name)
{
    const char *uid = strstr(name, "-pod");
    size_t length;

    uid = uid ? uid + strlen("-pod") : tw_word_starts_with(name, "pod") ? name + strlen("pod") : "";
    length = strspn(uid, HEX "-_");
    if ((length != 36 && length != 32) || (uid[length] && uid[length] != '.'))
        return;
    for (size_t i = 0; i < length; i++)
        owner->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
    owner->pod_uid[length] = '\0';
}

static void read_container(struct cgroup_owner *owner, char *name, const char *parent)
{
    size_t length = strlen(name);
    char *id = name + (length > ID_LENGTH ? length - ID_LENGTH : 0);
    const char *runtime;

    if (strspn(id, HEX) != ID_LENGTH || (id > name && !strchr("-:", id[-1])))
        return;
    if (id > name) {
        id[-1] = '\0';
        runtime = runtime_named(strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
    } else {
        /* Under a pod, a bare id does not tell which runtime made it. */
        runtime = runtime_named(parent) ? runtime_named(parent) : "";
    }
    if (runtime) {
        memcpy(owner->container_id, id, ID_LENGTH + 1);
        owner->runtime = runtime;
    }
}

void cgroup_owner_init(struct cgroup_owner *owner, const char *path)
{
    char name[NAME_MAX + 1], parent[NAME_MAX + 1] = "";
    bool in_kubernetes = false;

    *owner = (struct cgroup_owner){.runtime = ""};
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length > NAME_MAX)
            continue;
        *(char *)mempcpy(name, path, length) = '\0';
        in_kubernetes |= strstr(name, "kubepods") != NULL;
        if (in_kubernetes)
            read_pod(owner, name);
        if (cut_suffix(name, ".scope") || cut_suffix(name, ".service"))
            *(char *)mempcpy(owner->unit, path, length) = '\0';
        read_container(owner, name, parent);
        memcpy(parent, name, sizeof(name));
    }
}
