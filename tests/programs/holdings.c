/* Holds known numbers of threads, descriptors, segments and bytes of the break. The argument picks
 * which. It prints what must be the same with and without the shim. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 10, UNIT_BYTES = 64 << 10 };

static sem_t started;

static int count_tasks(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    require(folder != NULL);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void await_tasks(int count)
{
    while (count_tasks() > count)
        usleep(1000);
}

static void await_child(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
}

static OWN_FRAME void *work(void *argument)
{
    keep(malloc(100));
    return argument;
}

static void *leave(void *argument)
{
    pthread_exit(argument);
}

static void *detach_itself(void *argument)
{
    require(pthread_detach(pthread_self()) == 0);
    return argument;
}

static void *accept_for_ever(void *listener)
{
    sem_post(&started);
    accept((int)(intptr_t)listener, NULL, NULL);
    return NULL;
}

static void *sleep_for_ever(void *argument)
{
    sem_post(&started);
    while (pause()) {
    }
    return argument;
}

static int answer(void *argument)
{
    return argument ? -42 : 0;
}

static inline __attribute__((always_inline)) pthread_t start(void *(*function)(void *),
                                                             void *argument, int detach_state)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, detach_state);
    pthread_t thread;
    require(pthread_create(&thread, &attributes, function, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static OWN_FRAME void never_join(void)
{
    for (int i = 0; i < 5; i++)
        start(i % 2 ? work : leave, NULL, PTHREAD_CREATE_JOINABLE);
    thrd_t standard;
    require(thrd_create(&standard, answer, NULL) == thrd_success);
}

static OWN_FRAME void pile_up(void)
{
    for (int i = 0; i < 3; i++) {
        start(sleep_for_ever, NULL, PTHREAD_CREATE_DETACHED);
        sem_wait(&started);
    }
}

static OWN_FRAME void supply_stack(void)
{
    static char stack[STACK_BYTES] __attribute__((aligned(4096)));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_t thread;
    require(pthread_create(&thread, &attributes, work, NULL) == 0);
}

static OWN_FRAME void tidy_threads(void)
{
    void *result;
    for (int i = 0; i < 20; i++) {
        require(!pthread_join(start(work, &result, PTHREAD_CREATE_JOINABLE), &result));
        require(result == &result);
        start(leave, NULL, PTHREAD_CREATE_DETACHED);
        start(detach_itself, NULL, PTHREAD_CREATE_JOINABLE);
        require(!pthread_detach(start(leave, NULL, PTHREAD_CREATE_JOINABLE)));
    }
    pthread_t thread = start(leave, NULL, PTHREAD_CREATE_JOINABLE);
    while (pthread_tryjoin_np(thread, NULL) == EBUSY)
        usleep(1000);
    const struct timespec later = { .tv_sec = time(NULL) + 600 };
    require(!pthread_timedjoin_np(start(leave, NULL, PTHREAD_CREATE_JOINABLE), NULL, &later));

    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    const struct sockaddr any = { AF_UNIX, "" };
    require(!bind(listener, &any, sizeof any.sa_family) && !listen(listener, 1));
    thread = start(accept_for_ever, (void *)(intptr_t)listener, PTHREAD_CREATE_JOINABLE);
    sem_wait(&started);
    require(!pthread_cancel(thread) && !pthread_join(thread, &result));
    require(result == PTHREAD_CANCELED && !close(listener));

    thrd_t standard;
    int code;
    require(thrd_create(&standard, answer, &code) == thrd_success);
    require(thrd_join(standard, &code) == thrd_success && code == -42);
    require(thrd_create(&standard, answer, NULL) == thrd_success);
    require(thrd_detach(standard) == thrd_success);
}

static OWN_FRAME void fail_to_start(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_FIFO); /* Its priority of 0 is not valid. */
    pthread_t thread;
    printf("%d\n", pthread_create(&thread, &attributes, work, NULL));
}

static OWN_FRAME void hold_threads(void)
{
    sem_init(&started, 0, 0);
    int tasks = count_tasks();
    tidy_threads();
    fail_to_start();
    never_join();
    supply_stack();
    await_tasks(tasks);
    pile_up();
    keep(NULL);
}

static OWN_FRAME int open_files(void)
{
    require(fopen("/proc/self/stat", "r") && opendir("/"));
    umask(0);
    struct stat status;
    int fd = openat(AT_FDCWD, "made", O_CREAT | O_RDWR, 0641);
    require(!fstat(fd, &status) && !unlink("made"));
    printf("%o\n", (unsigned)status.st_mode);
    return fd;
}

static OWN_FRAME void open_sockets(int pair[2])
{
    require(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) && socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
}

static OWN_FRAME void open_others(void)
{
    int pair[2];
    require(!pipe(pair) && epoll_create1(0) >= 0 && eventfd(0, 0) >= 0);
    require(open("/dev/null", O_RDONLY) >= 0);
}

static OWN_FRAME void copy(int fd)
{
    require(dup(fd) >= 0 && fcntl(fd, F_DUPFD_CLOEXEC, 100) == 100);
    require(dup2(fd, 101) == 101);
    require(dup2(fd, 101) == 101 && dup2(fd, fd) == fd);
    require(fcntl(fd, F_GETFD) == 0);
}

static OWN_FRAME void receive(const int pair[2], int fd)
{
    const int sent[] = { fd, fd };
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof sent)];
    } control = { .header = { .cmsg_len = CMSG_LEN(sizeof sent),
                              .cmsg_level = SOL_SOCKET,
                              .cmsg_type = SCM_RIGHTS } };
    memcpy(CMSG_DATA(&control.header), sent, sizeof sent);
    char byte = 0;
    struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = sizeof control };
    require(sendmsg(pair[0], &message, 0) == 1 && recvmsg(pair[1], &message, 0) == 1);
}

static OWN_FRAME void tidy_descriptors(void)
{
    for (int i = 0; i < 100; i++) {
        require(!close(socket(AF_UNIX, SOCK_STREAM, 0)) && !closedir(opendir("/")));
        require(!fclose(fopen("/dev/null", "r")));
    }
    errno = 0;
    char text[] = "text";
    require(!fclose(fmemopen(text, sizeof text, "r")) && !errno);
    require(open("/absent", O_RDONLY) == -1 && errno == ENOENT);
    require(!fopen("/absent", "r") && !opendir("/absent") && errno == ENOENT);
    require(close(99) == -1 && errno == EBADF);
}

/* Only /proc can tell of these. */
static OWN_FRAME void evade_hooks(void)
{
    int fd = open("/", O_RDONLY);
    for (int number = 200; number < 500; number++)
        require(syscall(SYS_dup3, fd, number, 0) == number);
    require(!syscall(SYS_close, fd));
}

static OWN_FRAME void close_in_vfork_child(int fd)
{
    pid_t child = vfork();
    if (!child)
        _exit(close(fd) || dup(0) < 0); /* NOLINT(clang-analyzer-unix.Vfork): programs do. */
    await_child(child);
}

static OWN_FRAME void hold_descriptors(void)
{
    int pair[2];
    int file = open_files();
    open_sockets(pair);
    open_others();
    copy(pair[0]);
    receive(pair, file);
    close_in_vfork_child(file);
    tidy_descriptors();
    keep(NULL);
}

static OWN_FRAME int make_segment(int units)
{
    int id = shmget(IPC_PRIVATE, (size_t)units * UNIT_BYTES, 0600);
    require(id >= 0);
    return id;
}

static OWN_FRAME void *attach(int id)
{
    void *address = shmat(id, NULL, 0);
    require(address != (void *)-1);
    return address;
}

/* The units are powers of two, so a sum tells which segments it has. It prints those to remove. */
static OWN_FRAME void hold_segments(void)
{
    int unused = make_segment(1);
    int detached = make_segment(2);
    require(!shmdt(attach(detached)));
    int attached = make_segment(4);
    attach(attached);
    int removed = make_segment(8);
    attach(removed);
    require(!shmctl(removed, IPC_RMID, NULL));
    int tidy = make_segment(16);
    require(!shmdt(attach(tidy)) && !shmctl(tidy, IPC_RMID, NULL));
    require(shmat(tidy, NULL, 0) == (void *)-1 && shmdt(&tidy) == -1 && errno == EINVAL);
    printf("%d %d %d\n", unused, detached, attached);
}

static OWN_FRAME void take_break(void)
{
    for (int i = 0; i < 1000; i++)
        require(sbrk(48) != (void *)-1);
    require(sbrk(-8000) != (void *)-1 && !brk((char *)sbrk(0) + 2000));
}

static OWN_FRAME void hold_break(void)
{
    take_break();
    LEAK(100, 10000);
}

static OWN_FRAME void open_in_child(void)
{
    require(open("/", O_RDONLY) >= 0);
}

static OWN_FRAME void hold_across_fork(void)
{
    int pair[2];
    sem_init(&started, 0, 0);
    open_sockets(pair);
    pile_up();
    int id = make_segment(1);
    int attached = make_segment(2);
    attach(attached);
    require(!shmctl(attached, IPC_RMID, NULL));
    pid_t child = fork();
    if (!child) {
        open_in_child();
        exit(close(pair[0]));
    }
    await_child(child);
    require(!shmctl(id, IPC_RMID, NULL));
}

int main(int count, char **words)
{
    require(count >= 2);
    if (!strcmp(words[1], "threads"))
        hold_threads();
    else if (!strcmp(words[1], "descriptors"))
        hold_descriptors();
    else if (!strcmp(words[1], "evade"))
        evade_hooks();
    else if (!strcmp(words[1], "segments"))
        hold_segments();
    else if (!strcmp(words[1], "break"))
        hold_break();
    else if (!strcmp(words[1], "fork"))
        hold_across_fork();
    for (int i = 2; i < count; i++)
        require(!shmctl(atoi(words[i]), IPC_RMID, NULL));
    return 0;
}
