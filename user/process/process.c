#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum { SPANS_PER_CALL = 256, BULK_SPAN = 2048 };

/* Returns how many of the spans were read. */
static size_t read_some(struct process *process, const struct span *spans, size_t count)
{
    struct iovec local[SPANS_PER_CALL], remote[SPANS_PER_CALL];

    if (!count)
        return 0;
    count = count < SPANS_PER_CALL ? count : SPANS_PER_CALL;
    for (size_t i = 0; i < count; i++) {
        local[i] = (struct iovec){spans[i].bytes, spans[i].size};
        remote[i] = (struct iovec){(void *)spans[i].address, spans[i].size};
    }
    ssize_t result = process_vm_readv(process->pid, local, count, remote, count, 0);
    if (result < 0) {
        process->memory.is_gone = errno == ESRCH;
        return 0;
    }

    size_t rest = (size_t)result, done = 0;
    for (; done < count && rest >= spans[done].size; done++) {
        rest -= spans[done].size;
        if (spans[done].is_text)
            ((char *)spans[done].bytes)[spans[done].size - 1] = '\0';
    }
    return done + (done < count && spans[done].is_text && memchr(spans[done].bytes, 0, rest));
}

static bool read_spans(struct memory *memory, const struct span *spans, size_t count)
{
    struct process *process = (struct process *)memory;

    for (size_t i = 0; i < count; i++)
        if (spans[i].size >= BULK_SPAN && (process->bulk_bytes += spans[i].size) > process->bulk_limit)
            return false;
    while (count) {
        size_t done = memory->is_gone ? 0 : read_some(process, spans, count);
        if (!done)
            return false;
        spans += done;
        count -= done;
    }
    return true;
}

int process_open(struct process *process, pid_t pid)
{
    char path[32];

    *process = (struct process){
        .memory.read = read_spans, .pid = pid, .proc_dir = -1, .root_dir = -1, .bulk_limit = UINT64_MAX};
    snprintf(path, sizeof(path), "/proc/%d", pid);
    process->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process->pidfd >= 0)
        process->proc_dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process->proc_dir >= 0)
        process->root_dir = openat(process->proc_dir, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process->root_dir >= 0)
        return 0;

    int error = errno;
    process_close(process);
    return -error;
}

void process_close(struct process *process)
{
    int *descriptors[] = {&process->pidfd, &process->proc_dir, &process->root_dir};

    for (size_t i = 0; i < sizeof(descriptors) / sizeof(*descriptors); i++) {
        if (*descriptors[i] >= 0)
            close(*descriptors[i]);
        *descriptors[i] = -1;
    }
}

bool process_has_exited(struct process *process)
{
    bool exited = poll(&(struct pollfd){.fd = process->pidfd, .events = POLLIN}, 1, 0) > 0;
    process->memory.is_gone |= exited;
    return exited;
}

void process_note_exec(struct process *process)
{
    process->memory.is_gone = false;
    process_has_exited(process);
}

bool process_is_readable(const struct process *process)
{
    char byte;
    return process_vm_readv(process->pid, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) >=
               0 ||
           errno != EPERM;
}

FILE *process_open_entry(const struct process *process, const char *name)
{
    int fd = openat(process->proc_dir, name, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

uint64_t process_read_stat(const struct process *process, enum stat_field wanted)
{
    char line[1024] = "";
    FILE *file = process_open_entry(process, "stat");

    if (file) {
        line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
        fclose(file);
    }
    const char *field = strrchr(line, ')'); /* ends the second field, which may hold anything */
    for (unsigned number = 2; field && number < wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

char *process_read_name(const struct process *process)
{
    char name[32] = "";
    FILE *file = process_open_entry(process, "comm");

    if (file) {
        name[fread(name, 1, sizeof(name) - 1, file)] = '\0';
        fclose(file);
    }
    return text_printable(name, strcspn(name, "\n"), "");
}

pid_t process_read_inner_pid(const struct process *process)
{
    FILE *file = process_open_entry(process, "status");
    char *line = NULL;
    size_t size = 0;
    pid_t pid = 0;

    while (file && !pid && getline(&line, &size, file) > 0)
        if (text_starts_with(line, "NSpid:\t"))
            pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
    if (file)
        fclose(file);
    free(line);
    return pid;
}

int process_open_pid_namespace(const struct process *process)
{
    return openat(process->proc_dir, "ns/pid", O_RDONLY | O_CLOEXEC);
}

static uint64_t read_time(const struct process *process, enum stat_field field)
{
    return process_read_stat(process, field) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t process_cpu_time(const struct process *process)
{
    uint64_t sum = 0;

    for (enum stat_field field = STAT_USER_TIME; field <= STAT_CHILDREN_SYSTEM_TIME; field++)
        sum += read_time(process, field);
    return sum;
}

uint64_t process_age(const struct process *process)
{
    return clock_read(CLOCK_BOOTTIME) - read_time(process, STAT_START_TIME);
}

/* Opening a FIFO or a device can block or act, so the file is looked at first through an O_PATH handle. */
static int reopen_if_regular(int handle)
{
    struct stat status;
    char path[32];
    int fd = -1;

    if (handle < 0)
        return -1;
    snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode))
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(handle);
    return fd;
}

int process_open_path(const struct process *process, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return reopen_if_regular((int)syscall(SYS_openat2, process->root_dir, path, &how, sizeof(how)));
}

int process_open_mapped_file(const struct process *process, uint64_t start, uint64_t end)
{
    char name[64];

    snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
    return reopen_if_regular(openat(process->proc_dir, name, O_PATH | O_CLOEXEC));
}

bool process_write_byte(const struct process *process, uint64_t address, uint8_t value)
{
    return process_vm_writev(process->pid, &(struct iovec){&value, 1}, 1, &(struct iovec){(void *)address, 1},
                             1, 0) == 1;
}
