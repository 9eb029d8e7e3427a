#include "binary/input/binary.h"

#include "base/file.h"
#include "binary/capture/merge.h"
#include "emit/format_report.h"
#include "tracefs/surroundings.h"

#include <errno.h>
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
    if (input_has_type(input, S_IFDIR))
        return tracefs_has_pages(tw_input_fd(input));
    return binary_recognize_dat(input);
}

bool binary_recognize_dat(struct tw_input *input)
{
    const char *start;

    /* Live text may be shorter than the magic, and must not be waited for. */
    if (tw_input_peek(input, 1, &start) < 1 || start[0] != DAT_MAGIC[0])
        return false;
    return tw_input_peek(input, DAT_MAGIC_SIZE, &start) >= (int64_t)DAT_MAGIC_SIZE &&
           memcmp(start, DAT_MAGIC, DAT_MAGIC_SIZE) == 0;
}

static const char *input_strerror(int error)
{
    if (error == -ENODATA)
        return "the compressed data is cut short";
    return error == -EBADMSG ? "the compressed data is damaged" : "the input cannot be read";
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

static int dat_start(struct binary_reader *reader, int fd)
{
    struct capture *capture = reader->capture;
    int error = dat_init(&reader->dat, capture, fd);

    capture_find_machine(capture);
    if (error == 0 && capture->cpus.count == 0)
        error = capture_report_damage(capture);
    if (error == 0 && format_report_wanted(capture->host))
        error = format_report_check(capture->host, &capture->decoder.formats);
    return error;
}

static int folder_start(struct binary_reader *reader, int dir, const char *formats_dir)
{
    struct capture *capture = reader->capture;
    struct surroundings around;
    int error = tracefs_init(&reader->tracefs, capture, dir);

    surroundings_find(&around, capture->host);
    if (error == 0)
        error = surroundings_load_formats(&around, formats_dir, &capture->decoder.formats);
    return error < 0 ? error : tracefs_add_cpus(&reader->tracefs, formats_dir);
}

int binary_reader_init(struct binary_reader *reader, struct tw_host *host, const char *formats_dir)
{
    struct tw_input *input = tw_source_input(host);
    int fd = tw_input_fd(input);

    reader->capture = capture_create(host, tw_input_path(input), true);
    if (!reader->capture)
        return -ENOMEM;
    if (input_has_type(input, S_IFDIR))
        return folder_start(reader, fd, formats_dir);
    reader->needs_copy = !input_has_type(input, S_IFREG) || !dat_has_magic(fd);
    return reader->needs_copy ? 0 : dat_start(reader, fd);
}

static int capture_send(struct capture *capture)
{
    if (format_report_wanted(capture->host))
        return format_report_send(capture->host, &capture->decoder.formats);
    int error = capture_send_source(capture);

    if (error == 0 && capture->refresh_tasks)
        error = merge_follow(capture);
    return error < 0 ? error : merge_to_end(capture);
}

int binary_reader_run(struct binary_reader *reader)
{
    struct capture *capture = reader->capture;

    if (!reader->needs_copy)
        return capture_send(capture);
    int fd = input_spool(capture, tw_source_input(capture->host));
    int error = fd < 0 ? fd : 0;

    if (error == 0 && !tw_source_stopping(capture->host)) {
        error = dat_start(reader, fd);
        if (error == 0)
            error = capture_send(capture);
    }
    if (fd >= 0)
        close(fd);
    return error;
}

void binary_reader_finish(struct binary_reader *reader)
{
    capture_destroy(reader->capture);
    reader->capture = NULL;
}
