/* Preloaded, it maps a file so often that the kernel drops NT_FILE from the core. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((constructor)) static void map_often(void)
{
    char name[240] = {0};
    memset(name, 'x', sizeof name - 1);
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    for (int i = 0; i < 20000; i++)
        /* cppcheck-suppress leakReturnValNotUsed ; the mappings are to stay */
        if (mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
            abort();
    close(fd);
}
