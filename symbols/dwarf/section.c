#include "symbols/dwarf/section.h"

#include "symbols/base/limits.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_ZLIB = 1, /* as in a compression header; older <elf.h> lack the next */
    ENCODING_ZSTD = 2,
};

enum {
    STEP_BYTES = 1 << 20,
    GNU_HEADER_BYTES = 12, /* of a .zdebug section: "ZLIB" and a big-endian size */
};

struct section_stream {
    const char *name;
    const uint8_t *input;
    uint64_t input_left, output_left;
    enum encoding encoding;
    bool ended;
    z_stream zlib;
    ZSTD_DStream *zstd;
};

static bool find_section(const struct elf_file *file, const char *name, GElf_Shdr *header, bool *is_gnu_style)
{
    char gnu_name[64];
    snprintf(gnu_name, sizeof gnu_name, ".z%s", name + 1);
    *is_gnu_style = !elf_file_section(file, name, header);
    if (*is_gnu_style && !elf_file_section(file, gnu_name, header))
        return false;
    return header->sh_type != SHT_NOBITS && header->sh_size > 0;
}

bool section_exists(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    bool is_gnu_style;
    return find_section(file, name, &header, &is_gnu_style);
}

static struct error *damaged(const struct section_stream *stream)
{
    return error_new(ERROR_FAILED, "its section %s is damaged; fetch the file again", stream->name);
}

static struct error *read_compression_header(struct section_stream *stream, bool is_gnu_style)
{
    Elf64_Chdr header = {.ch_type = ENCODING_ZLIB};
    size_t size = is_gnu_style ? GNU_HEADER_BYTES : sizeof header;
    if (stream->input_left < size)
        return damaged(stream);
    if (is_gnu_style)
        header.ch_size = __builtin_bswap64(load_u64(stream->input + 4));
    else
        memcpy(&header, stream->input, sizeof header);
    stream->input += size;
    stream->input_left -= size;
    stream->output_left = header.ch_size;
    stream->encoding = header.ch_type;

    if (stream->encoding == ENCODING_ZLIB)
        return inflateInit(&stream->zlib) == Z_OK ? NULL : error_no_memory();
    if (stream->encoding != ENCODING_ZSTD)
        return error_new(ERROR_FAILED, "its section %s is compressed with neither zlib nor zstd",
                         stream->name);
    stream->zstd = ZSTD_createDStream();
    return stream->zstd ? NULL : error_no_memory();
}

struct error *section_open(const struct elf_file *file, const char *name, struct section_stream **stream)
{
    GElf_Shdr header;
    bool is_gnu_style;
    *stream = NULL;
    if (!find_section(file, name, &header, &is_gnu_style))
        return NULL;
    AUTO(section_stream) *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_no_memory();
    opened->name = name;
    opened->input = elf_file_bytes(file, header.sh_offset, header.sh_size);
    opened->input_left = opened->output_left = header.sh_size;
    if (!opened->input)
        return error_new(ERROR_FAILED, "it is cut short inside its section %s; fetch the file again", name);
    if (is_gnu_style || header.sh_flags & SHF_COMPRESSED)
        TRY(read_compression_header(opened, is_gnu_style));
    if (opened->output_left > MAX_DEBUG_SECTION_BYTES)
        return damaged(opened);
    *stream = TAKE(opened);
    return NULL;
}

void section_close(struct section_stream *stream)
{
    if (stream->encoding == ENCODING_ZLIB)
        inflateEnd(&stream->zlib);
    ZSTD_freeDStream(stream->zstd);
    free(stream);
}

uint64_t section_remaining(const struct section_stream *stream)
{
    return stream->output_left;
}

static bool decode(struct section_stream *stream, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    if (stream->encoding == ENCODING_ZSTD) {
        size_t hint = ZSTD_decompressStream(stream->zstd, out, in);
        stream->ended = hint == 0;
        return !ZSTD_isError(hint);
    }
    if (stream->encoding == ENCODING_ZLIB) {
        z_stream *zlib = &stream->zlib;
        zlib->next_in = in->src;
        zlib->avail_in = (uInt)in->size;
        zlib->next_out = out->dst;
        zlib->avail_out = (uInt)out->size;
        int status = inflate(zlib, Z_NO_FLUSH);
        in->pos = in->size - zlib->avail_in;
        out->pos = out->size - zlib->avail_out;
        stream->ended = status == Z_STREAM_END;
        return status == Z_OK || stream->ended;
    }
    in->pos = out->pos = min_u64(in->size, out->size);
    memcpy(out->dst, in->src, out->pos);
    stream->ended = in->pos == stream->input_left;
    return true;
}

/* Lets go of the file's pages that end among these bytes. They come back if they are read again. */
static void drop_pages(const uint8_t *bytes, size_t size)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    size_t before = (uintptr_t)bytes % page;
    if (before + size >= page)
        madvise((void *)(bytes - before), align_down(before + size, page), MADV_DONTNEED);
}

struct error *section_read(struct section_stream *stream, void *buffer, size_t size)
{
    if (size > stream->output_left)
        return damaged(stream);
    uint8_t *next = buffer;
    while (size > 0 || (stream->output_left == 0 && !stream->ended)) {
        ZSTD_inBuffer in = {.src = stream->input, .size = min_u64(stream->input_left, STEP_BYTES)};
        ZSTD_outBuffer out = {.dst = next, .size = min_u64(size, STEP_BYTES)};
        if (!decode(stream, &in, &out) || in.pos + out.pos == 0)
            return damaged(stream);
        drop_pages(stream->input, in.pos);
        stream->input += in.pos;
        stream->input_left -= in.pos;
        stream->output_left -= out.pos;
        next += out.pos;
        size -= out.pos;
    }
    return NULL;
}

struct error *section_load(const struct elf_file *file, const char *name, struct section_data *data)
{
    *data = (struct section_data){0};
    AUTO(section_stream) *stream = NULL;
    TRY(section_open(file, name, &stream));
    if (!stream)
        return NULL;
    uint64_t size = section_remaining(stream);
    AUTO_FREE uint8_t *bytes = calloc(size + 1, 1);
    if (!bytes)
        return error_no_memory();
    TRY(section_read(stream, bytes, size));
    *data = (struct section_data){.bytes = TAKE(bytes), .size = size};
    return NULL;
}
