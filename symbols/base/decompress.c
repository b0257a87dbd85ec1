#include "symbols/base/decompress.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

/* As zstd's own default: enough for everything but `zstd --long=28` and up, or `xz` with a huge dictionary.
 */
#define MAX_WINDOW_BYTES (192 * MIB)

static const char damaged[] = "its compressed data is damaged";
static const char too_large_window[] = "it needs a very large window; unpack it with its own tool first";

/* One call of a library. It is given the room and the input, and leaves what it used of each. */
struct step {
    const uint8_t *input;
    uint8_t *output;
    size_t input_size, output_size;
    bool frame_ended;
    const char *damage;
};

struct decoder {
    const struct codec *codec;
    bool in_frame;
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    lzma_stream xz;
    z_stream zlib;
};

struct codec {
    const char *magics[4];
    bool (*begin_frame)(struct decoder *decoder);
    void (*decode)(struct decoder *decoder, struct step *step);
};

static bool begin_zstd(struct decoder *decoder)
{
    return decoder->zstd || (decoder->zstd = ZSTD_createDCtx());
}

static void decode_zstd(struct decoder *decoder, struct step *step)
{
    ZSTD_inBuffer input = {step->input, step->input_size, 0};
    ZSTD_outBuffer output = {step->output, step->output_size, 0};
    size_t result = ZSTD_decompressStream(decoder->zstd, &output, &input);
    step->input_size = input.pos;
    step->output_size = output.pos;
    step->frame_ended = result == 0;
    if (ZSTD_isError(result))
        step->damage = ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge
                           ? too_large_window
                           : damaged;
}

static bool begin_lz4(struct decoder *decoder)
{
    return decoder->lz4 || !LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
}

static void decode_lz4(struct decoder *decoder, struct step *step)
{
    size_t result =
        LZ4F_decompress(decoder->lz4, step->output, &step->output_size, step->input, &step->input_size, NULL);
    step->frame_ended = result == 0;
    if (LZ4F_isError(result))
        *step = (struct step){.damage = damaged};
}

static bool begin_xz(struct decoder *decoder)
{
    return lzma_stream_decoder(&decoder->xz, MAX_WINDOW_BYTES, 0) == LZMA_OK;
}

static void decode_xz(struct decoder *decoder, struct step *step)
{
    lzma_stream *xz = &decoder->xz;
    xz->next_in = step->input;
    xz->avail_in = step->input_size;
    xz->next_out = step->output;
    xz->avail_out = step->output_size;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    step->input_size -= xz->avail_in;
    step->output_size -= xz->avail_out;
    step->frame_ended = result == LZMA_STREAM_END;
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
        step->damage = result == LZMA_MEMLIMIT_ERROR ? too_large_window : damaged;
}

static bool begin_zlib(struct decoder *decoder)
{
    enum {
        GZIP_OR_ZLIB = 32
    };
    z_stream *zlib = &decoder->zlib;
    return (zlib->state ? inflateReset(zlib) : inflateInit2(zlib, MAX_WBITS + GZIP_OR_ZLIB)) == Z_OK;
}

static void decode_zlib(struct decoder *decoder, struct step *step)
{
    z_stream *zlib = &decoder->zlib;
    zlib->next_in = step->input;
    zlib->avail_in = (uInt)step->input_size;
    zlib->next_out = step->output;
    zlib->avail_out = (uInt)step->output_size;
    int result = inflate(zlib, Z_NO_FLUSH);
    step->input_size -= zlib->avail_in;
    step->output_size -= zlib->avail_out;
    step->frame_ended = result == Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        step->damage = damaged;
}

static const struct codec codecs[] = {
    {{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, begin_zstd, decode_zstd}, /* pzstd starts with the second */
    {{"\x04\x22\x4d\x18"}, begin_lz4, decode_lz4},
    {{"\xfd\x37\x7a\x58\x5a"}, begin_xz, decode_xz},
    {{"\x1f\x8b", "\x78\x9c", "\x78\xda", "\x78\x01"}, begin_zlib, decode_zlib},
};

const struct codec *codec_detect(struct bytes head)
{
    ARRAY_EACH(codec, codecs)
        ARRAY_EACH(magic, codec->magics)
            if (*magic && bytes_start_with(head, *magic))
                return codec;
    return NULL;
}

static struct error *produce(struct stream *stream, uint8_t *buffer, size_t size, size_t *length)
{
    enum {
        LONGEST_MAGIC = 5
    };
    struct decoder *decoder = stream->state;
    while (!*length && !stream->damage) {
        struct bytes input;
        TRY(stream_peek(stream->source, LONGEST_MAGIC, &input));
        if (!decoder->in_frame && codec_detect(input) != decoder->codec)
            break;
        if (!decoder->in_frame && !decoder->codec->begin_frame(decoder))
            return error_no_memory();
        struct step step = {.input = input.data, .input_size = input.size, .output_size = size};
        step.output = buffer;
        decoder->codec->decode(decoder, &step);
        stream_consume(stream->source, step.input_size);
        *length = step.output_size;
        stream->damage = step.damage;
        decoder->in_frame = !step.frame_ended;
        if (!step.input_size && !step.output_size && !step.frame_ended) {
            stream->is_cut = !step.damage;
            break;
        }
    }
    return NULL;
}

static void release(void *state)
{
    struct decoder *decoder = state;
    ZSTD_freeDCtx(decoder->zstd);
    LZ4F_freeDecompressionContext(decoder->lz4);
    lzma_end(&decoder->xz);
    if (decoder->zlib.state)
        inflateEnd(&decoder->zlib);
}

struct error *stream_push_decoder(struct stream **stream, const struct codec *codec)
{
    static const struct stream_kind decoding = {produce, release};
    TRY(stream_push(stream, &decoding, sizeof(struct decoder)));
    ((struct decoder *)(*stream)->state)->codec = codec;
    return NULL;
}
