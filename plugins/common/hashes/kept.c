#include "hashes/kept.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK_SIZE 4096

static int64_t room_taken(int64_t size)
{
    return (size / BLOCK_SIZE + 1) * BLOCK_SIZE;
}

int kept_init(struct kept *kept, const char *path, int64_t limit)
{
    *kept = (struct kept){.folder = -1, .room = limit, .largest = limit / 4};
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return -errno;

    DIR *entries = opendir(path);
    if (!entries)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat status;

        if (fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            kept->room -= room_taken(status.st_size);
    }
    kept->folder = fcntl(dirfd(entries), F_DUPFD_CLOEXEC, 0);

    int error = kept->folder < 0 || faccessat(kept->folder, ".", W_OK, AT_EACCESS) < 0 ? -errno : 0;
    closedir(entries);
    return error;
}

void kept_finish(struct kept *kept)
{
    if (kept->folder >= 0)
        close(kept->folder);
}

int kept_add(struct kept *kept, struct hasher *hasher, const char *path, const struct stat *status,
             const struct file_hash *hash)
{
    char draft[SHA256_TEXT_SIZE + 16];

    if (faccessat(kept->folder, hash->text, F_OK, 0) == 0)
        return 0;
    if (hash->size > kept->largest || room_taken(hash->size) > kept->room)
        return -EFBIG;
    /* Another run may share the folder, and must never find half a file under a hash. */
    snprintf(draft, sizeof(draft), "%s.%d", hash->text, getpid());

    int fd = openat(kept->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;

    struct file_hash copied = hasher_copy(hasher, path, status, fd);
    int error = close(fd) < 0 || copied.error ? -EIO : 0;
    if (error == 0 && renameat(kept->folder, draft, kept->folder, copied.text) < 0)
        error = -errno;
    if (error < 0)
        unlinkat(kept->folder, draft, 0);
    else
        kept->room -= room_taken(hash->size);
    return error;
}
