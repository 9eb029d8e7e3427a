#include "binary/binary.h"

#include "binary/dat.h"
#include "binary/file.h"
#include "binary/merge.h"
#include "binary/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool input_has_type(struct tw_input *input, mode_t type)
{
    struct stat status;
    int fd = tw_input_fd(input);

    return fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

bool binary_recognize(struct tw_input *input)
{
    const char *start;

    if (input_has_type(input, S_IFDIR))
        return tracefs_has_pages(tw_input_fd(input));
    /* Live text may be shorter than the magic, and must not be waited for. */
    if (tw_input_peek(input, 1, &start) < 1 || start[0] != DAT_MAGIC[0])
        return false;
    return tw_input_peek(input, DAT_MAGIC_SIZE, &start) >= (int64_t)DAT_MAGIC_SIZE &&
           memcmp(start, DAT_MAGIC, DAT_MAGIC_SIZE) == 0;
}

static const char *input_strerror(int error)
{
    if (error == -ENODATA)
        return "the zstd stream is cut short";
    return error == -EBADMSG ? "the zstd stream is damaged" : "the input cannot be read";
}

/* Copies all that can be read. Returns 0, or the error of writing. */
static int input_copy(struct capture *capture, struct tw_input *input, int fd)
{
    for (uint64_t offset = 0;;) {
        const char *data;
        int64_t length = tw_input_peek(input, 1, &data);

        if (length < 0)
            capture_damage(capture, offset, input_strerror(length));
        if (length <= 0)
            return 0;
        length = TEMP_FAILURE_RETRY(write(fd, data, length));
        if (length < 0)
            return -errno;
        tw_input_consume(input, length);
        offset += length;
    }
}

/* The CPUs of a trace.dat lie one after another, so merging them needs a file that can seek. */
static int input_spool(struct capture *capture, struct tw_input *input)
{
    const char *folder = secure_getenv("TMPDIR");

    if (!folder || !*folder)
        folder = "/tmp";
    int fd = file_create_unlinked(folder);
    int error = fd < 0 ? fd : input_copy(capture, input, fd);

    if (error == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return tw_host_fail(capture->host, error, "%s: cannot make a temporary copy in %s: %s",
                        capture->path, folder, strerror(-error));
}

static int read_dat(struct capture *capture, struct tw_input *input)
{
    bool seekable = input_has_type(input, S_IFREG) && dat_has_magic(tw_input_fd(input));
    int fd = seekable ? tw_input_fd(input) : input_spool(capture, input);
    struct dat dat;

    if (fd < 0)
        return fd;
    int result = tw_source_stopping(capture->host) ? 0 : dat_open(&dat, capture, fd);

    if (result == 0)
        result = capture_send_source(capture);
    if (result == 0)
        result = merge_to_end(capture);
    if (!seekable)
        close(fd);
    return result;
}

static int read_tracefs(struct capture *capture, int dir, const char *formats_dir)
{
    struct tracefs tracefs;
    int result = tracefs_open(&tracefs, capture, dir);

    if (result == 0)
        result = tracefs_load_formats(&tracefs, formats_dir);
    if (result == 0)
        result = tracefs_add_cpus(&tracefs, formats_dir);
    if (result == 0)
        result = capture_send_source(capture);
    if (result == 0 && tracefs.live)
        result = merge_follow(capture);
    return result == 0 ? merge_to_end(capture) : result;
}

int binary_read(struct tw_host *host, struct tw_input *input, const char *formats_dir)
{
    struct capture *capture = capture_create(host, tw_input_path(input), true);
    int result;

    if (!capture)
        return -ENOMEM;
    if (input_has_type(input, S_IFDIR))
        result = read_tracefs(capture, tw_input_fd(input), formats_dir);
    else
        result = read_dat(capture, input);
    capture_destroy(capture);
    return result;
}
