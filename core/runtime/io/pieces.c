#include "runtime/io/pieces.h"

#include "runtime/io/input.h"
#include "runtime/io/piece_names.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

/* It holds the piece's name, so that a copy or a renamed piece is the user's. */
#define ATTRIBUTE     "user.tracewire.piece"
#define LOCK_ATTEMPTS 8
#define DAY           (TW_SECOND * 24 * 3600)

struct own_piece {
    uint32_t number;
    uint32_t place; /* in the count of `keep`; what restarts have cut short shares one */
};

struct pieces {
    const char *output;
    struct rotation_limits limits;
    int folder;                     /* holds the lock */
    TW_ARRAY(struct own_piece) own; /* oldest first */
    uint32_t last_number;
    uint32_t first_of_run; /* 0 until that is opened */
    uint64_t place_size;   /* what other pieces have in the place of the current one */
    int64_t last_written;
    char current[PATH_MAX];
};

/*
 * A folder takes only shared locks. So each run locks the byte for its output's name, and then
 * looks whether another has. Two that come together both step back, for a random while.
 */
static int lock_name(struct pieces *pieces)
{
    const char *name = tw_word_basename(pieces->output);
    off_t byte = (off_t)(tw_hash_bytes(name, strlen(name)) % INT32_MAX);
    char folder[PATH_MAX];

    snprintf(folder, sizeof(folder), "%.*s.", (int)(name - pieces->output), pieces->output);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        struct flock own = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1}, other = own;

        other.l_type = F_WRLCK;
        if ((pieces->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
            return -errno;
        if (fcntl(pieces->folder, F_OFD_SETLK, &own) < 0 ||
            fcntl(pieces->folder, F_OFD_GETLK, &other) < 0 || other.l_type == F_UNLCK)
            return 0;
        close(pieces->folder);
        pieces->folder = -1;
        usleep(arc4random_uniform(20000));
    }
    return -EBUSY;
}

/* A recording says in its second line that it is a piece. */
static bool names_a_series(const char *path)
{
    static const char key[] = "\"" TW_FIELD_SERIES "\":";
    struct tw_input *input = input_create(path, &(struct error){0});
    const char *data, *line = NULL, *end;
    int64_t size = input ? tw_input_peek(input, 256 << 10, &data) : 0;
    bool found = size > 0 && (line = memchr(data, '\n', size)) &&
                 (end = memchr(line + 1, '\n', data + size - line - 1)) &&
                 memmem(line, end - line, key, strlen(key));

    input_destroy(input);
    return found;
}

/* An earlier release, a copy of the folder and some file systems leave no attribute. */
bool pieces_made_by_rotation(const char *path)
{
    char name[NAME_MAX + 1] = "";
    ssize_t length = lgetxattr(path, ATTRIBUTE, name, NAME_MAX);
    bool has_attributes = length >= 0 || errno != ENOTSUP;

    if (length >= 0)
        return strcmp(name, tw_word_basename(path)) == 0;
    return piece_number_is_no_date(piece_number(path)) && (!has_attributes || names_a_series(path));
}

int64_t pieces_period_end(int64_t every, int64_t time)
{
    const int64_t monday = 4 * DAY; /* the first after 1970 began */
    struct tm before, after;
    int64_t into, end;

    localtime_r(&(time_t){time / TW_SECOND}, &before);
    into = (time % every + (before.tm_gmtoff * TW_SECOND - monday) % every + 2 * every) % every;
    if (__builtin_add_overflow(time, every - into, &end))
        return TW_NEVER;
    localtime_r(&(time_t){end / TW_SECOND}, &after);
    return every % DAY || end > TW_NEVER - DAY
               ? end
               : end + (before.tm_gmtoff - after.tm_gmtoff) * TW_SECOND;
}

/* Whether a piece of that time goes on where the last was cut short, rather than after a full one.
 */
static bool fills_last_place(const struct pieces *pieces, int64_t time)
{
    const struct rotation_limits *limits = &pieces->limits;

    return pieces->own.count && (limits->size || limits->every) &&
           (!limits->size || pieces->place_size < (uint64_t)limits->size) &&
           (!limits->every || time < pieces_period_end(limits->every, pieces->last_written));
}

static int add_own(struct pieces *pieces, uint32_t number, bool shares_place)
{
    uint32_t place = pieces->own.count ? pieces->own.items[pieces->own.count - 1].place : 0;

    if (!shares_place)
        pieces->place_size = 0;
    return TW_ARRAY_ADD(&pieces->own, (struct own_piece){number, place + !shares_place});
}

bool pieces_remove_if_empty(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
           unlink(path) == 0;
}

static int note_existing(struct pieces *pieces, const char *path, bool is_last)
{
    uint32_t number = piece_number(path);
    char own_name[PATH_MAX];
    struct stat status;
    int result = piece_path(pieces->output, number, own_name);
    bool has_own_name = !result && strcmp(path, own_name) == 0 && lstat(path, &status) == 0 &&
                        S_ISREG(status.st_mode);
    bool is_own = has_own_name && pieces_made_by_rotation(path);

    /* A crash can come between making a piece and giving it the attribute. */
    if (has_own_name && is_last &&
        (is_own || (piece_number_is_no_date(number) && !(status.st_mode & 077))) &&
        pieces_remove_if_empty(path))
        return 0;
    if (is_own || piece_number_is_no_date(number))
        pieces->last_number = number;
    if (!is_own)
        return result;
    result =
        add_own(pieces, number, fills_last_place(pieces, tw_clock_from_timespec(status.st_mtim)));
    pieces->place_size += status.st_size;
    pieces->last_written = tw_clock_from_timespec(status.st_mtim);
    return result;
}

int pieces_create(struct pieces **created, const char *output, const struct rotation_limits *limits)
{
    struct pieces *pieces = *created = malloc(sizeof(*pieces));
    struct strings paths = {0};
    int result;

    if (!pieces)
        return -ENOMEM;
    *pieces = (struct pieces){.output = output, .limits = *limits};
    snprintf(pieces->current, sizeof(pieces->current), "%s", output);
    result = lock_name(pieces);
    if (!result)
        result = piece_paths(output, &paths);
    for (uint32_t i = 0; !result && i < paths.count; i++)
        result = note_existing(pieces, paths.items[i], i + 1 == paths.count);
    strings_finish(&paths);
    return result;
}

void pieces_destroy(struct pieces *pieces)
{
    if (!pieces)
        return;
    if (pieces->folder >= 0)
        close(pieces->folder);
    free(pieces->own.items);
    free(pieces);
}

static int64_t time_of_day(void)
{
    return tw_clock_now() + tw_clock_wall_offset();
}

int pieces_open_next(struct pieces *pieces, struct output_file *file, const struct user *owner,
                     unsigned how)
{
    const char *name;
    int result;

    do {
        if (pieces->last_number == LAST_PIECE)
            return -EOVERFLOW;
        result = piece_path(pieces->output, ++pieces->last_number, pieces->current);
        if (!result)
            result = output_file_open(file, pieces->current, owner, how | OUTPUT_IS_NEW);
    } while (result == -EEXIST);
    if (result)
        return result;
    name = tw_word_basename(pieces->current);
    fsetxattr(file->fd, ATTRIBUTE, name, strlen(name), 0);
    result = add_own(pieces, pieces->last_number,
                     !pieces->first_of_run && fills_last_place(pieces, time_of_day()));
    if (!pieces->first_of_run)
        pieces->first_of_run = pieces->last_number;
    return result;
}

const char *pieces_current(const struct pieces *pieces)
{
    return pieces->current;
}

uint64_t pieces_room(const struct pieces *pieces)
{
    return pieces->limits.size ? pieces->limits.size - pieces->place_size : 0;
}

int64_t pieces_last_written(const struct pieces *pieces)
{
    return pieces->last_written;
}

/* Removes those in the places up to `place`, and those that were last written before `time`. */
static int remove_older(struct pieces *pieces, int64_t place, int64_t time)
{
    uint32_t kept = 0;
    int result = 0;

    for (uint32_t i = 0; i < pieces->own.count; i++) {
        struct own_piece piece = pieces->own.items[i];
        char path[PATH_MAX];
        struct stat status;
        bool goes = (piece.place <= place || time) && i + 1 < pieces->own.count &&
                    piece_path(pieces->output, piece.number, path) == 0 &&
                    (piece.place <= place ||
                     (lstat(path, &status) == 0 && tw_clock_from_timespec(status.st_mtim) < time));

        if (goes && unlink(path) < 0 && errno != ENOENT)
            result = -errno;
        if (!goes)
            pieces->own.items[kept++] = piece;
    }
    pieces->own.count = kept;
    return result;
}

int pieces_remove_surplus(struct pieces *pieces, uint32_t spare)
{
    uint32_t keep = pieces->limits.keep;

    if (!keep || !pieces->own.count)
        return 0;
    return remove_older(pieces,
                        (int64_t)pieces->own.items[pieces->own.count - 1].place -
                            (keep > spare ? keep - spare : 1),
                        0);
}

int pieces_remove_expired(struct pieces *pieces)
{
    return pieces->limits.keep_for
               ? remove_older(pieces, -1, time_of_day() - pieces->limits.keep_for)
               : 0;
}

bool pieces_are_all_there(const struct pieces *pieces)
{
    char path[PATH_MAX];

    for (uint32_t i = 0; i < pieces->own.count; i++) {
        if (pieces->own.items[i].number >= pieces->first_of_run &&
            piece_path(pieces->output, pieces->own.items[i].number, path) == 0 &&
            access(path, F_OK) < 0)
            return false;
    }
    return true;
}
