#include "hashes/file_hash.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LARGEST_FILE     (INT64_C(16) << 30)
#define REMEMBERED_LIMIT 200000

/* Hashing a file of this size twice costs more than waiting until its times can be trusted. */
#define WORTH_A_WAIT (8 << 20)

/* The longest tick of the kernel's clock for file times, and of a file system without fractions. */
#define TICK_NS       (10 * TW_MILLISECOND)
#define WHOLE_TICK_NS (2 * TW_SECOND)

int hasher_init(struct hasher *hasher)
{
    *hasher = (struct hasher){.digest = digest_create()};
    return hasher->digest ? 0 : -ENOENT;
}

static void forget_all(struct hasher *hasher)
{
    tw_idmap_finish(&hasher->by_version);
    tw_intern_finish(&hasher->texts);
}

void hasher_finish(struct hasher *hasher)
{
    forget_all(hasher);
    digest_destroy(hasher->digest);
}

bool file_times_may_hide_change(const struct stat *status, int64_t wall_ns)
{
    int64_t tick = status->st_ctim.tv_nsec ? TICK_NS : WHOLE_TICK_NS;
    int64_t changed_ns = tw_clock_from_timespec(status->st_ctim);

    return changed_ns > wall_ns - tick && changed_ns < wall_ns + tick;
}

static uint64_t version_of(const struct stat *status)
{
    uint64_t key = tw_hash_add(tw_hash_add(status->st_dev, status->st_ino), status->st_size);

    key = tw_hash_add(key, tw_clock_from_timespec(status->st_mtim));
    return tw_hash_add(key, tw_clock_from_timespec(status->st_ctim));
}

bool file_is_same_version(const struct stat *one, const struct stat *other)
{
    return version_of(one) == version_of(other);
}

/* Reading a file of /proc, /sys and their like may consume it, or never end. */
static bool is_made_by_kernel(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 && system.f_blocks == 0 &&
           (uint32_t)system.f_type != TMPFS_MAGIC && (uint32_t)system.f_type != RAMFS_MAGIC &&
           (uint32_t)system.f_type != OVERLAYFS_SUPER_MAGIC;
}

static bool is_version(int fd, const struct stat *status)
{
    struct stat now;

    return fstat(fd, &now) == 0 && file_is_same_version(&now, status);
}

struct file_hash hasher_copy(struct hasher *hasher, const char *path, const struct stat *status,
                             int copy)
{
    struct file_hash hash = {.error = "the file changed before it could be hashed"};
    char text[DIGEST_TEXT_SIZE];

    if (is_made_by_kernel(path))
        return (struct file_hash){.error = "the kernel makes up this file's content"};
    if (status->st_size > LARGEST_FILE)
        return (struct file_hash){.error = "the file is larger than 16 GiB"};

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? hash : (struct file_hash){.error = "the file could not be opened"};
    /* A truncation sets the size before the times. This waits for the lock that it holds. */
    if (status->st_size == 0)
        lseek(fd, 0, SEEK_DATA);
    if (is_version(fd, status)) {
        hash.size = digest_file(hasher->digest, "SHA256", fd, copy, status->st_size, text);
        if (hash.size == status->st_size && is_version(fd, status)) {
            hash.error = NULL;
            memcpy(hash.text, text, sizeof(hash.text));
        } else if (hash.size < 0 && hash.size != -EFBIG) {
            hash.error = "the file could not be read";
        }
    }
    close(fd);
    return hash;
}

static bool is_fresh(const struct stat *status)
{
    return file_times_may_hide_change(status, tw_clock_wall_offset() + tw_clock_now());
}

struct file_hash hasher_hash(struct hasher *hasher, const char *path, const struct stat *status)
{
    uint32_t known = tw_idmap_get(&hasher->by_version, version_of(status));
    struct file_hash hash = {.size = status->st_size};

    if (known) {
        memcpy(hash.text, tw_intern_get(&hasher->texts, known, NULL), sizeof(hash.text));
        return hash;
    }
    if (status->st_size >= WORTH_A_WAIT && is_fresh(status))
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);

    bool may_remember = !is_fresh(status);
    hash = hasher_copy(hasher, path, status, -1);
    if (hasher->by_version.count >= REMEMBERED_LIMIT)
        forget_all(hasher);
    if (!hash.error && may_remember)
        tw_idmap_put(&hasher->by_version, version_of(status),
                     tw_intern_add(&hasher->texts, hash.text, sizeof(hash.text) - 1));
    return hash;
}
