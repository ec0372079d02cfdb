/* Walks the stacks of paths.c, and stacks that a timer interrupts, with the unwinder alone.
 * With --no-tables it must do so from the code, also in libc. */
#include "tests/unit/tap.h"
#include "tests/unwind/paths.h"
#include "tests/unwind/walker.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { SAMPLES = 100 };

static unsigned sources =
    MT_SOURCE_TABLE | MT_SOURCE_CODE | MT_SOURCE_FRAME_POINTER | MT_SOURCE_SCAN;
static Walk walk;
static volatile unsigned samples, good_samples;

OPAQUE void path_probe(void)
{
    NOTE();
    walk_stack(sources, &walk);
    KEEP(0);
}

static bool walk_has_notes(bool with_gaps)
{
    unsigned frame = 1; /* The first is in the function that asked for the walk. */
    for (unsigned note = path_depth; note--; frame++) {
        while (with_gaps && frame < walk.count && walk.frames[frame] != path_notes[note])
            frame++;
        if (frame >= walk.count || walk.frames[frame] != path_notes[note])
            return false;
    }
    return path_depth > 0;
}

static void test_path(const Path *path)
{
    memset(&walk, 0, sizeof walk);
    path_run(path);
    CHECK(walk.guessed == 0);
    CHECK(walk.complete);
    CHECK(walk_has_notes(path->through_libc));
}

static void start_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200 + samples }, NULL);
}

static void take_sample(int number)
{
    walk_stack(sources, &walk);
    good_samples += walk.complete && !walk.guessed && walk_has_notes(true);
    if (++samples < SAMPLES)
        start_timer();
    KEEP(number);
}

static OPAQUE int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Runs through leaves, prologues, epilogues and PLT stubs, but holds none of libc's locks. */
static OPAQUE void keep_busy(void)
{
    NOTE();
    start_timer();
    while (samples < SAMPLES) {
        char texts[8][16];
        for (unsigned i = 0; i < 8; i++)
            snprintf(texts[i], sizeof *texts, "%u", (samples + i) * 2654435761U);
        qsort(texts, 8, sizeof *texts, compare_texts);
        KEEP(strtoul(texts[0], NULL, 10));
    }
}

/* Where the timer strikes differs from run to run, and a few instructions in a thousand get a
 * wrong rule: the oracle measures that. This shows that the parts work together. qemu-user
 * delivers signals only where a basic block starts. */
static void test_interrupted_anywhere(void)
{
    path_depth = 0;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = take_sample }, NULL);
    keep_busy();
    printf("# %u of %u samples were whole\n", good_samples, samples);
    CHECK(good_samples >= SAMPLES * 9 / 10);
}

/* glibc's loader runs this from its own entry. */
static void before_main(void)
{
    RUN("before-main", test_path(&paths[0]));
}

#ifdef __GLIBC__
__attribute__((section(".preinit_array"), used))
#else
__attribute__((section(".init_array"), used))
#endif
static void (*run_before_main)(void) = before_main;

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "--no-tables"))
        sources &= ~(unsigned)MT_SOURCE_TABLE;
    RUN("interrupted-anywhere", test_interrupted_anywhere());
    for (unsigned i = 0; i < path_count; i++)
        RUN(paths[i].name, test_path(&paths[i]));
    return tap_finish();
}
