/* The recording parser, and the reports that are made from its frames. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file file = memory_file_create(data, size);
    run_command_line(size % 2 ? "regions" : "report", file.path);
    close(file.fd);
    return 0;
}
