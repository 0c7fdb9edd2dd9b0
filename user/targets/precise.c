/* Recordings learn of each other through locks on the file of the target's pid namespace. That is one inode
 * from every container, it is on no file system that could stall, and the kernel drops the locks of a process
 * that is killed. Each recording holds a read lock on a byte that stands for the JVM's flag. Nobody can open
 * the file for writing, so such a lock is never refused. */
#include "targets/precise.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/log.h"
#include "profile/quality.h"

enum { TURN_ATTEMPTS = 100, TURN_PAUSE_US = 1000, ADDRESS_BITS = 40 };

static uint64_t flag_address(const struct jvm *jvm)
{
    return jvm->flags.address[FLAG_DEBUG_NON_SAFEPOINTS];
}

/* The address tells a JVM from an earlier one with the same pid. */
static struct flock describe_lock(const struct process *process, const struct jvm *jvm, short type)
{
    uint64_t offset = (uint64_t)process_read_inner_pid(process) << ADDRESS_BITS |
                      flag_address(jvm) % (1ULL << ADDRESS_BITS);

    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
}

static bool is_held_by_others(int fd, const struct process *process, const struct jvm *jvm)
{
    struct flock lock = describe_lock(process, jvm, F_WRLCK);
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Keeps other recordings from looking at the locks and the flag until both are changed. Any process in the
 * namespace can take this lock too, so the wait is short, and the work goes on without it. */
static void wait_for_turn(int fd)
{
    for (int i = 0; i < TURN_ATTEMPTS && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(TURN_PAUSE_US);
}

void precise_acquire(struct precise *precise, struct process *process, const struct jvm *jvm)
{
    struct flock lock = describe_lock(process, jvm, F_RDLCK);
    int fd = process_open_pid_namespace(process);

    wait_for_turn(fd);
    bool is_jvms_own =
        memory_read_integer(&process->memory, flag_address(jvm), 1) && !is_held_by_others(fd, process, jvm);
    *precise = (struct precise){!is_jvms_own && process_write_byte(process, flag_address(jvm), 1), fd};
    if (!precise->is_held && !is_jvms_own)
        log_line(
            "--precise could not set DebugNonSafepoints in process %d; start it with " RECORDED_LEAVES_FLAGS,
            process->pid);
    if (precise->is_held && fcntl(fd, F_OFD_SETLK, &lock) != 0)
        log_line("--precise could not lock /proc/%d/ns/pid; run no other --precise recording of it meanwhile",
                 process->pid);
    flock(fd, LOCK_UN);
    if (!precise->is_held && fd >= 0)
        close(fd);
}

/* After an exec, the address would be another program's. */
static bool still_has_flag(const struct jvm *jvm)
{
    struct flags flags;

    flags_read(&jvm->vm, &flags);
    return flags.address[FLAG_DEBUG_NON_SAFEPOINTS] == flag_address(jvm);
}

void precise_release(struct precise *precise, struct process *process, const struct jvm *jvm)
{
    if (!precise->is_held)
        return;
    wait_for_turn(precise->lock_fd);
    if (!is_held_by_others(precise->lock_fd, process, jvm) && !process_has_exited(process) &&
        still_has_flag(jvm))
        process_write_byte(process, flag_address(jvm), 0);
    /* Closing would end the turn first, and the next recording could still see this one's lock. */
    fcntl(precise->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
    if (precise->lock_fd >= 0)
        close(precise->lock_fd);
    *precise = (struct precise){0};
}

bool precise_is_in_use(const struct process *process, const struct jvm *jvm)
{
    int fd = process_open_pid_namespace(process);
    bool is_in_use = is_held_by_others(fd, process, jvm);

    if (fd >= 0)
        close(fd);
    return is_in_use;
}
