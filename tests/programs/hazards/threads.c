/* Threads and signals that catch a hook at a bad moment. */
#include "tests/programs/hazards/hazard.h"

#include <sched.h>
#include <setjmp.h>
#include <sys/time.h>

LEAKER(afterwards, 10, 100)
LEAKER(while_exiting, 1, 8)

static pthread_key_t key;

/* Setting the key again brings it back for libc's last round of destructors. */
static void destroy_value(void *value)
{
    while_exiting();
    if ((uintptr_t)value < 4)
        pthread_setspecific(key, (char *)value + 1);
}

static void *live_briefly(void *unused)
{
    pthread_setspecific(key, (void *)1);
    return unused;
}

static void run_short_threads(long count)
{
    for (; count > 0; count -= 4) {
        pthread_t threads[4];
        for (size_t i = 0; i < COUNT(threads); i++)
            threads[i] = start_thread(live_briefly, NULL);
        for (size_t i = 0; i < COUNT(threads); i++)
            join_thread(threads[i]);
    }
}

/* The private memory that the process has written to. */
static long dirty_kib(void)
{
    char text[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    EXPECT(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return number(strstr(text, "RssAnon:") + strlen("RssAnon:"));
}

CASE(short_threads)
{
    pthread_key_create(&key, destroy_value);
    run_short_threads(200);
    long before = dirty_kib();
    run_short_threads(number(arguments[0]) - 200);
    report_figure("growth", dirty_kib() - before);
}

/* One tick at a time, or on a slow machine the handlers would pile up. */
static void set_timer(void (*handler)(int), long microseconds)
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = microseconds }, NULL);
}

enum { TICKS = 300 };
static volatile sig_atomic_t ticks;

OWN_FRAME static void map_in_handler(int unused)
{
    int saved_errno = errno;
    if (unused) {
        keep(map_pages(1));
        ticks++;
    }
    errno = saved_errno;
}

CASE(timer_maps)
{
    long rounds = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        set_timer(map_in_handler, number(arguments[0]));
        for (; ticks == tick; rounds++)
            churn(1, 24);
    }
    afterwards();
    report_figure("rounds", rounds);
}

static sigjmp_buf escape;

static void jump_out(int unused)
{
    siglongjmp(escape, unused);
}

/* Needs bump.c. */
static void *call_hooks_forever(void *page)
{
    for (;;) {
        churn(20, 1);
        EXPECT(mmap(page, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page);
        EXPECT(munmap((char *)page + 1, 1) == -1);
    }
    return NULL;
}

/* The next hook is now above the abandoned one, now below it. */
OWN_FRAME static void call_hooks_at_depth(void *page, int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        call_hooks_at_depth(page, depth - 1);
    else if (ticks < TICKS)
        call_hooks_forever(page);
    else
        afterwards();
    keep(page);
}

CASE(timer_jumps)
{
    void *page = map_pages(1);
    if (sigsetjmp(escape, 1))
        ticks++;
    if (ticks < TICKS)
        set_timer(jump_out, number(arguments[0]));
    call_hooks_at_depth(page, ticks < TICKS ? ticks % 7 * 5 : 50);
}

OWN_FRAME static void *work(void *blocks)
{
    churn((long)blocks, 24);
    return keep(NULL);
}

static void *work_in_real_time(void *blocks)
{
    struct sched_param priority = { .sched_priority = 1 };
    EXPECT(pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority) == 0);
    /* Waking up preempts the others, wherever they are. */
    for (int i = 0; i < 4; i++) {
        usleep(2000);
        work((void *)((long)blocks / 4));
    }
    return NULL;
}

/* Arguments: threads, blocks for each, blocks for a real-time thread. */
CASE(crowd)
{
    pthread_t threads[32];
    long count = number(arguments[0]);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(work, (void *)number(arguments[1]));
    if (number(arguments[2]))
        join_thread(start_thread(work_in_real_time, (void *)number(arguments[2])));
    for (long i = 0; i < count; i++)
        join_thread(threads[i]);
}

static void *call_hooks_until_cancelled(void *page)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT(cert-pos47-c) */
    return call_hooks_forever(page);
}

CASE(cancel_anywhere)
{
    void *page = map_pages(1);
    for (int i = 0; i < 40; i++) {
        pthread_t thread = start_thread(call_hooks_until_cancelled, page);
        usleep(1000);
        pthread_cancel(thread);
        EXPECT(join_thread(thread) == PTHREAD_CANCELED);
    }
    work((void *)40000);
    afterwards();
}

static bool survived;

/* None of this is a cancellation point, though the shim opens, reads, waits and connects. */
static void *work_while_cancelled(void *plugin)
{
    pthread_cancel(pthread_self());
    ((PluginFunction *)plugin)(40);
    work((void *)40000);
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    survived = true;
    pthread_testcancel();
    return NULL;
}

CASE(cancel_pending)
{
    void *library;
    void *plugin = load_function(arguments[0], "plugin_allocate", &library);
    EXPECT(join_thread(start_thread(work_while_cancelled, plugin)) == PTHREAD_CANCELED);
    int status = 0;
    EXPECT(survived && wait(&status) > 0 && WEXITSTATUS(status) == 7);
}

static pthread_t main_thread;

static void *outlive_main(void *path)
{
    join_thread(main_thread);
    usleep(20000);
    void *library;
    load_function(path, "plugin_allocate", &library)(40);
    exit(0);
}

CASE(main_leaves)
{
    main_thread = pthread_self();
    start_thread(outlive_main, arguments[0]);
    pthread_exit(NULL);
}

MAIN({ "short-threads", short_threads }, { "timer-maps", timer_maps },
     { "timer-jumps", timer_jumps }, { "crowd", crowd }, { "cancel-anywhere", cancel_anywhere },
     { "cancel-pending", cancel_pending }, { "main-leaves", main_leaves })
