/*
 * The readers of vmStructs, metaspace and the heap, over a real core that each input damages and that is
 * mended afterwards. The directory GCATLAS_FUZZ_SUBJECT holds `core`, `sites` (the offsets worth damaging, as
 * 64-bit words) and `commands` (one on each line).
 */
#include "tests/fuzz/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MAX_PATCHES = 16
};

struct patch {
    uint16_t site;
    uint8_t kind, shift;
    uint32_t value;
};

struct subject {
    struct memory_file file;
    struct bytes sites, commands;
    uint8_t *core;
};

static struct bytes map_part(const char *name)
{
    char path[4096];
    const char *directory = getenv("GCATLAS_FUZZ_SUBJECT");
    (void)snprintf(path, sizeof path, "%s/%s", directory ? directory : ".", name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        abort();
    return (struct bytes){data, size};
}

static void load(struct subject *subject)
{
    struct bytes original = map_part("core");
    subject->file = memory_file_create(original.data, original.size);
    subject->core = mmap(NULL, original.size, PROT_READ | PROT_WRITE, MAP_SHARED, subject->file.fd, 0);
    subject->sites = map_part("sites");
    subject->commands = map_part("commands");
}

static uint8_t *site_at(const struct subject *subject, uint32_t index)
{
    return subject->core + load_u64(subject->sites.data + index % (subject->sites.size / 8) * 8);
}

static uint64_t damaged_word(const struct subject *subject, struct patch patch, uint64_t word)
{
    switch (patch.kind % 6) {
    case 0:
        return (uint64_t)(int64_t)(int32_t)patch.value << (patch.shift % 64);
    case 1:
        return word ^ UINT64_C(1) << (patch.shift % 64);
    case 2:
        return word + (uint64_t)(int8_t)patch.shift * 8;
    case 3: /* a pointer to something real, which makes cycles */
        return load_u64(site_at(subject, patch.site + (uint32_t)(int8_t)patch.shift));
    case 4:
        return load_u64(site_at(subject, patch.value));
    default:
        return patch.shift % 2 ? word >> 32 << 32 | patch.value
                               : (uint32_t)word | (uint64_t)patch.value << 32;
    }
}

static void choose_command(struct bytes commands, unsigned choice, char *line, size_t size)
{
    const char *text = (const char *)commands.data, *at = text;
    while (choice--) {
        at = strchr(at, '\n') + 1;
        at = at == text + commands.size ? text : at;
    }
    (void)snprintf(line, size, "%.*s", (int)strcspn(at, "\n"), at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct subject subject;
    if (!subject.core)
        load(&subject);
    if (!size)
        return 0;
    size_t count = min_u64((size - 1) / sizeof(struct patch), MAX_PATCHES);
    struct patch patches[MAX_PATCHES];
    uint64_t saved[MAX_PATCHES];
    memcpy(patches, data + 1, count * sizeof *patches);
    for (size_t i = 0; i < count; i++) {
        saved[i] = load_u64(site_at(&subject, patches[i].site));
        uint64_t word = damaged_word(&subject, patches[i], saved[i]);
        memcpy(site_at(&subject, patches[i].site), &word, sizeof word);
    }
    char line[256];
    choose_command(subject.commands, data[0], line, sizeof line);
    run_command_line(line, subject.file.path);
    while (count--)
        memcpy(site_at(&subject, patches[count].site), &saved[count], sizeof saved[count]);
    return 0;
}
