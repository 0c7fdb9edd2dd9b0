/* Takes the input as a library, from a file and from memory, and asks for the symbols and unwind rules of its
 * code. */
#include "native/library.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/image.h"

enum { DESCRIBED_START = 0x400, DESCRIBED_END = 0x1800, DESCRIBED_STEP = 7 };

static void examine(struct image *image, int fd)
{
    const struct mapping mapping = {IMAGE_START, IMAGE_START + DESCRIBED_END, 0, IMAGE_START,
                                    .path = "/fuzzed.so"};
    struct library *library = library_open(ARCH_HOST, &image->process, &mapping, fd);
    struct native_code code;
    struct code_place place;
    uint64_t bias;

    if (!library)
        return;
    library_find_bias(library, &mapping, &bias);
    library_find_variable(library, "gHotSpotVMStructs");
    library_find_function(library, "Java_*", &place);
    for (uint64_t address = DESCRIBED_START; address < DESCRIBED_END; address += DESCRIBED_STEP) {
        library_describe(library, address, &code);
        if (code.symbol && strlen(code.symbol) > image->region.size << 10)
            abort();
    }
    library_close(library);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = image_of(data, size);
    int fd = memfd_create("fuzzed", MFD_CLOEXEC);

    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    examine(&image, fd);
    examine(&image, -1);
    return 0;
}
