/* Loads a real libjvm.so without starting it, corrupts what a profiler reads, and spins.
 * Usage: stand_in LIBJVM wild | endless | huge | garbage [SEED] */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ARENA_SIZE = 64 << 20, CODE_SIZE = 1 << 20, SEGMENT_SHIFT = 7, LIFETIME_SECONDS = 600 };

struct field {
    const char *type, *name, *type_string;
    int32_t is_static;
    uint64_t offset;
    uint64_t *address;
};

static void *library;

static uint64_t *variable(const char *name)
{
    return dlsym(library, name);
}

static struct field *find(const char *type, const char *name)
{
    struct field *field = (struct field *)*variable("gHotSpotVMStructs");

    while (field->type && (strcmp(field->type, type) != 0 || strcmp(field->name, name) != 0))
        field++;
    if (!field->type)
        abort();
    return field;
}

static void put(char *structure, const char *type, const char *name, uint64_t value, size_t size)
{
    memcpy(structure + find(type, name)->offset, &value, size);
}

/* Pointers into itself, which make cycles, among wild ones and lengths of every size. */
static uint64_t *make_garbage(void)
{
    uint64_t *words =
        mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t i = 0; i < ARENA_SIZE / 8; i++) {
        uint64_t choice = (uint64_t)random();
        words[i] = choice % 8 < 5 ? (uint64_t)&words[choice % 8 ? choice / 8 % (ARENA_SIZE / 16) : i]
                                  : ((uint64_t)random() << 33 | (uint64_t)random()) >> choice / 8 % 64;
    }
    return words;
}

/* A code heap whose one block is a compiled method with sections as large as can be. */
static char *make_code_heap(char *arena)
{
    static char heaps[64], heap[1024], *list[] = {heap};
    static uint8_t segments[CODE_SIZE >> SEGMENT_SHIFT] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    char *memory = heap + find("CodeHeap", "_memory")->offset, *blob = arena + 16;

    *find("CodeCache", "_heaps")->address = (uint64_t)heaps;
    put(heaps, "GrowableArrayBase", "_len", 1, 4);
    put(heaps, "GrowableArray<int>", "_data", (uint64_t)list, 8);
    put(memory, "VirtualSpace", "_low_boundary", (uint64_t)arena, 8);
    put(memory, "VirtualSpace", "_high_boundary", (uint64_t)arena + CODE_SIZE, 8);
    put(heap + find("CodeHeap", "_segmap")->offset, "VirtualSpace", "_low_boundary", (uint64_t)segments, 8);
    put(heap, "CodeHeap", "_log2_segment_size", SEGMENT_SHIFT, 4);
    put(arena, "HeapBlock::Header", "_used", 1, 1);
    put(blob, "CodeBlob", "_name", (uint64_t) "nmethod", 8);
    put(blob, "CodeBlob", "_size", CODE_SIZE, 4);
    put(blob, "CodeBlob", "_code_begin", (uint64_t)arena + 512, 8);
    put(blob, "CodeBlob", "_code_end", (uint64_t)arena + 2048, 8);
    put(blob, "CompiledMethod", "_scopes_data_begin", (uint64_t)blob, 8);
    put(blob, "nmethod", "_scopes_pcs_offset", 15 << 20, 4);
    put(blob, "nmethod", "_dependencies_offset", 30 << 20, 4);
    return arena + 1024;
}

static void *corrupt_statics(void)
{
#ifdef __x86_64__
    static const uint8_t loop[] = {0xeb, 0xfe};
#else
    static const uint8_t loop[] = {0, 0, 0, 0x14};
#endif
    uint64_t *garbage = make_garbage();
    int memory = open("/proc/self/mem", O_WRONLY);

    /* Through this file even constants can be written. */
    for (const struct field *field = (struct field *)*variable("gHotSpotVMStructs"); field->type; field++) {
        uint64_t pointer = (uint64_t)&garbage[random() % (ARENA_SIZE / 16)];
        if (field->is_static && pwrite(memory, &pointer, sizeof(pointer), (off_t)field->address) < 0)
            abort();
    }
    *(int *)find("Threads", "_number_of_threads")->address = 3;
    *(int *)find("Abstract_VM_Version", "_vm_major_version")->address = 21;
    char *code = memcpy(make_code_heap((char *)garbage), loop, sizeof(loop));
    __builtin___clear_cache(code, code + sizeof(loop));
    return code;
}

static void *spin(void *unused)
{
    for (volatile int forever = 1; forever;)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    void *(*run)(void *) = spin;
    pthread_t thread;

    if (argc < 3 || !(library = dlopen(argv[1], RTLD_NOW)))
        return EXIT_FAILURE;
    srandom(argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1);
    if (strcmp(argv[2], "wild") == 0)
        *variable("gHotSpotVMStructs") = 0xdead0000beef;
    else if (strcmp(argv[2], "endless") == 0)
        *variable("gHotSpotVMStructEntryArrayStride") = 0;
    else if (strcmp(argv[2], "huge") == 0)
        *variable("gHotSpotVMTypeEntryArrayStride") = UINT64_MAX / 3;
    else
        run = (void *(*)(void *))corrupt_statics();
    pthread_create(&thread, NULL, run, NULL);
    puts("ready");
    fflush(stdout);
    sleep(LIFETIME_SECONDS);
    _exit(EXIT_SUCCESS);
}
