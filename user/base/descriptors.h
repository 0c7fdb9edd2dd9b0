/* These helpers let a loop be interrupted through file descriptors. One tests a descriptor without blocking,
 * and the other combines two into one that can be waited for. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/epoll.h>

static inline bool descriptor_is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* A new descriptor that is readable while either of two is. */
static inline int descriptors_join(int first, int second)
{
    int joined = epoll_create1(EPOLL_CLOEXEC);

    epoll_ctl(joined, EPOLL_CTL_ADD, first, &(struct epoll_event){.events = EPOLLIN});
    epoll_ctl(joined, EPOLL_CTL_ADD, second, &(struct epoll_event){.events = EPOLLIN});
    return joined;
}
