#include "cli/child.h"

#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

struct owner child_invoking_user(void)
{
    const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

    if (getuid() != 0 || !uid || !gid)
        return (struct owner){(uid_t)-1, (gid_t)-1};
    return (struct owner){(uid_t)strtoul(uid, NULL, 10), (gid_t)strtoul(gid, NULL, 10)};
}

static int become_invoking_user(void)
{
    struct owner user = child_invoking_user();

    if (user.uid == (uid_t)-1)
        return 0;
#ifdef HOTWALK_STATIC
    /* Other name services are shared libraries, made for the host's libc and not for this one. */
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
    __nss_configure_lookup("initgroups", "files");
#endif
    const struct passwd *account = getpwuid(user.uid);
    if (account) {
        setenv("HOME", account->pw_dir, 1);
        setenv("USER", account->pw_name, 1);
        setenv("LOGNAME", account->pw_name, 1);
    }
    return (account ? initgroups(account->pw_name, user.gid) : setgroups(0, NULL)) || setgid(user.gid) ||
           setuid(user.uid);
}

static _Noreturn void run_child(int start_socket, char **arguments)
{
    const char *options = getenv("JAVA_TOOL_OPTIONS");
    sigset_t none;
    char go;

    if (read(start_socket, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* The user's own options come last, and win. */
    setenv("JAVA_TOOL_OPTIONS",
           alloc_printf("-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints%s%s", options ? " " : "",
                        options ? options : ""),
           1);
    if (become_invoking_user() == 0)
        execvp(arguments[0], arguments);

    int error = errno;
    send(start_socket, &error, sizeof(error), MSG_NOSIGNAL);
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_prepare(struct child *child, char **arguments)
{
    int ends[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

    if (pid < 0)
        return log_failure(EAGAIN, "cannot start %s: %s", arguments[0], strerror(errno));
    close(ends[pid ? 1 : 0]);
    if (!pid)
        run_child(ends[1], arguments);
    *child = (struct child){pid, ends[0], arguments[0]};
    return 0;
}

int child_release(struct child *child)
{
    int error = 0;

    if (send(child->start_socket, "", 1, MSG_NOSIGNAL) == 1 &&
        read(child->start_socket, &error, sizeof(error)) == 0)
        return 0;
    return log_failure(error ? error : EIO, "cannot run %s: %s; give its full path, since sudo resets PATH",
                       child->name, strerror(error));
}

int child_wait(struct child *child, int signal_fd)
{
    struct pollfd polled[] = {{(int)syscall(SYS_pidfd_open, child->pid, 0), POLLIN, 0},
                              {signal_fd, POLLIN, 0}};
    struct signalfd_siginfo signal;
    int status = 0;

    close(child->start_socket);
    while (polled[0].fd >= 0 && poll(polled, ARRAY_LENGTH(polled), -1) > 0 && !polled[0].revents) {
        /* A signal from the terminal has reached the command too, so it is not passed on. */
        if (read(signal_fd, &signal, sizeof(signal)) == sizeof(signal) && signal.ssi_code != SI_KERNEL)
            kill(child->pid, (int)signal.ssi_signo);
    }
    if (polled[0].fd >= 0)
        close(polled[0].fd);
    waitpid(child->pid, &status, 0);
    return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
