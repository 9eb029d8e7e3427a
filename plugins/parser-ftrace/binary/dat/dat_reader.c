#include "binary/dat/dat_reader.h"

#include "base/bytes.h"
#include "base/file.h"

#include <errno.h>
#include <stdlib.h>

#define SECTION_COMPRESSED 0x1U

struct dat_reader dat_reader_at(struct dat *dat, uint64_t offset)
{
    struct dat_reader reader = {.dat = dat, .at = offset, .end = dat->size};

    if (offset > dat->size) {
        reader.at = dat->size;
        dat_fail(&reader, "the file ends before a part that it refers to");
    }
    return reader;
}

void dat_fail(struct dat_reader *reader, const char *what)
{
    if (!reader->failed)
        capture_damage(reader->dat->capture, reader->decompressed ? reader->section : reader->at,
                       what);
    reader->failed = true;
}

void dat_fail_memory(struct dat_reader *reader)
{
    reader->dat->error = -ENOMEM;
    reader->failed = true;
}

struct dat_reader dat_take_part(struct dat_reader *reader, uint64_t length)
{
    if (length > reader->end - reader->at)
        dat_fail(reader, !reader->decompressed && reader->end == reader->dat->size
                             ? "the file is cut short, or a length is wrong"
                             : "a length runs past the end of its section");
    struct dat_reader part = *reader;

    if (!reader->failed)
        reader->at += length;
    part.end = reader->at;
    return part;
}

static bool dat_take(struct dat_reader *reader, void *out, size_t length)
{
    struct dat_reader part = dat_take_part(reader, length);

    if (reader->failed)
        return false;
    if (reader->decompressed)
        memcpy(out, reader->decompressed + part.at, length);
    else if (file_read_at(reader->dat->fd, out, length, part.at) != (int64_t)length)
        dat_fail(reader, "the file cannot be read");
    return !reader->failed;
}

uint64_t dat_take_int(struct dat_reader *reader, size_t size)
{
    char bytes[sizeof(uint64_t)];

    return dat_take(reader, bytes, size) ? bytes_load(bytes, size, reader->dat->big_endian) : 0;
}

void dat_take_name(struct dat_reader *reader, char name[DAT_NAME_SIZE])
{
    struct dat_reader ahead = *reader;
    size_t room =
        reader->end - reader->at < DAT_NAME_SIZE ? reader->end - reader->at : DAT_NAME_SIZE;

    if (!dat_take(&ahead, name, room))
        reader->failed = true;
    else if (strnlen(name, room) == DAT_NAME_SIZE)
        dat_fail(reader, "a name has no end");
    else
        dat_take_part(reader, strnlen(name, room) + 1);
    if (reader->failed)
        name[0] = '\0';
}

char *dat_take_text(struct dat_reader *reader, uint64_t length)
{
    struct dat_reader part = dat_take_part(reader, length);

    if (length > FILE_TEXT_LIMIT)
        dat_fail(reader, "a length is over " LIMIT_MIB_TEXT(FILE_TEXT_LIMIT_MIB));
    if (reader->failed)
        return NULL;
    char *text = malloc(length + 1);
    if (!text) {
        dat_fail_memory(reader);
        return NULL;
    }
    text[length] = '\0';
    if (dat_take(&part, text, length))
        return text;
    reader->failed = true;
    free(text);
    return NULL;
}

struct dat_section dat_take_section_header(struct dat_reader *reader)
{
    struct dat_section section;

    section.id = dat_take_int(reader, 2);
    section.compressed = dat_take_int(reader, 2) & SECTION_COMPRESSED;
    dat_take_part(reader, 4); /* its description */
    section.size = dat_take_int(reader, 8);
    section.start = reader->at;
    return section;
}

static void section_decompress(struct dat_reader *reader)
{
    struct dat *dat = reader->dat;
    struct codec_block block;
    const char *what = codec_read_block(&block, dat->fd, dat->big_endian, reader->at, reader->end,
                                        FILE_TEXT_LIMIT);
    if (what) {
        dat_fail(reader, what);
        return;
    }
    reader->decompressed = malloc((size_t)block.size + 1);
    if (!reader->decompressed) {
        dat_fail_memory(reader);
        return;
    }
    reader->section = reader->at;
    reader->at = 0;
    reader->end = block.size;
    what = codec_decompress(&dat->capture->codec, dat->fd, &block, reader->decompressed);
    if (what)
        dat_fail(reader, what);
}

struct dat_reader dat_reader_of_section(struct dat *dat, uint64_t offset, enum dat_id id)
{
    struct dat_reader file = dat_reader_at(dat, offset);
    struct dat_section section = dat_take_section_header(&file);

    if (!file.failed && section.id != id) {
        file.at = offset;
        dat_fail(&file, "a section is not of the kind that the file refers to");
    }
    struct dat_reader reader = dat_take_part(&file, section.size);

    if (!reader.failed && section.compressed)
        section_decompress(&reader);
    return reader;
}
