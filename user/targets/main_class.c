#include "targets/main_class.h"

#include <limits.h>

#include "base/text.h"
#include "hotspot/classes.h"
#include "native/libraries.h"
#include "process/discover.h"

/* The arguments that follow the first word may be secret. */
static char *read_told(const struct vm *vm)
{
    char command[PATH_MAX];

    if (!memory_read_text(vm->memory, field_read_static(vm->memory, vm->layout.java_command), command,
                          sizeof(command)))
        return NULL;
    command[strcspn(command, " ")] = '\0';
    return *command ? alloc_printf("%s", command) : NULL;
}

static char *read_loaded(const struct vm *vm)
{
    uint64_t symbol = field_read(vm->memory, classes_find_main(vm), vm->layout.class_name);
    char *name;

    if (!symbol || !vm_read_symbols(vm, &symbol, 1, &name))
        return NULL;
    text_replace(name, '/', '.');
    return name;
}

char *main_class_of(const struct jvm *jvm, const struct process *process)
{
    char *path = read_told(&jvm->vm);

    if (!path && !(path = discover_read_main(process)) && !(path = read_loaded(&jvm->vm)))
        return NULL;
    const char *slash = strrchr(path, '/');
    char *name = alloc_printf("%.*s", NAME_MAX, slash ? slash + 1 : path);
    free(path);
    return name;
}

static char *read_from_jvm(struct process *process)
{
    struct elf_cache elf_cache = {0};
    struct names names = {0};
    struct libraries *libraries = libraries_new(ARCH_HOST, process, &elf_cache);
    char problem[LAYOUT_PROBLEM_SIZE];
    struct jvm *jvm =
        libraries_have_jvm(libraries)
            ? jvm_attach(ARCH_HOST, &process->memory, libraries_natives(libraries), &names, problem)
            : NULL;
    char *name = jvm ? main_class_of(jvm, process) : NULL;

    jvm_free(jvm);
    libraries_free(libraries);
    names_free(&names);
    return name ? name : process_read_name(process);
}

char *main_class_find(pid_t pid)
{
    struct process process;

    if (!discover_is_own_jvm(pid) || process_open(&process, pid))
        return NULL;
    char *name = discover_read_main(&process);
    name = name ? name : read_from_jvm(&process);
    process_close(&process);
    return name;
}
