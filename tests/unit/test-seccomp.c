/* What a seccomp filter is judged to do about a call. */
#include "collector/base/seccomp.h"
#include "common/arch/arch.h"
#include "tests/unit/tap.h"

enum {
    LOAD = 0x20,
    AND = 0x54,
    JUMP = 0x05,
    EQUAL = 0x15,
    ABOVE = 0x25,
    ANY_BIT = 0x45,
    RETURN = 6
};
enum { NUMBER = 0, ABI = 4, ARGUMENT = 16, CALL = 3, STEPS = 12 };
enum { KILL = 0, TRAP = 0x30000, FAIL = 0x50001, NOTIFY = 0x7fc00000, ALLOW = 0x7fff0000 };

#define DO(what, with)                    \
    {                                     \
        .code = (what), .operand = (with) \
    }
#define UNLESS(value)                                    \
    {                                                    \
        .code = EQUAL, .if_false = 1, .operand = (value) \
    }

static const struct {
    const char *name;
    MtFilterStep steps[STEPS];
    size_t count;
    MtVerdict verdict;
} cases[] = {
    { "listed",
      { DO(LOAD, NUMBER), UNLESS(CALL), DO(RETURN, ALLOW), DO(RETURN, KILL) },
      4,
      MT_FILTER_ALLOWS },
    { "not-listed",
      { DO(LOAD, NUMBER), UNLESS(4), DO(RETURN, ALLOW), DO(RETURN, KILL) },
      4,
      MT_FILTER_MAY_KILL },
    { "our-abi",
      { DO(LOAD, ABI), UNLESS(MT_ARCH_AUDIT_NUMBER), DO(RETURN, ALLOW), DO(RETURN, KILL) },
      4,
      MT_FILTER_ALLOWS },
    { "fails-for-an-argument",
      { DO(LOAD, ARGUMENT), UNLESS(1), DO(RETURN, FAIL), DO(RETURN, ALLOW) },
      4,
      MT_FILTER_MAY_FAIL },
    { "traps-for-an-argument",
      { DO(LOAD, ARGUMENT), UNLESS(1), DO(RETURN, TRAP), DO(RETURN, ALLOW) },
      4,
      MT_FILTER_MAY_KILL },
    { "asks-a-supervisor", { DO(RETURN, NOTIFY) }, 1, MT_FILTER_MAY_KILL },
    { "jumps-out", { DO(JUMP, UINT32_MAX), DO(RETURN, ALLOW) }, 2, MT_FILTER_MAY_KILL },
    { "has-no-end", { DO(LOAD, NUMBER) }, 1, MT_FILTER_MAY_KILL },
};

static void test_case(size_t index)
{
    CHECK(mt_filter_judge(cases[index].steps, cases[index].count, CALL) == cases[index].verdict);
}

static uint32_t run(const MtFilterStep *step, uint32_t argument)
{
    for (uint32_t value = 0; step->code != RETURN; step++) {
        bool holds = step->code == EQUAL   ? value == step->operand
                     : step->code == ABOVE ? value > step->operand
                                           : value & step->operand;
        if (step->code == LOAD)
            value = step->operand == NUMBER ? CALL : argument;
        else if (step->code == AND)
            value &= step->operand;
        else
            step += holds ? step->if_true : step->if_false;
    }
    return step->operand;
}

static void test_random_filters(void)
{
    static const uint16_t codes[] = { LOAD, AND, EQUAL, ABOVE, ANY_BIT };
    uint64_t seed = 1;
    unsigned spared = 0, refused = 0;
    for (unsigned round = 0; round < 20000; round++) {
        MtFilterStep steps[STEPS] = { [STEPS - 2] = DO(RETURN, ALLOW), DO(RETURN, KILL) };
        bool reads_argument = false;
        for (unsigned i = 0; i < STEPS - 2; i++) {
            MtFilterStep *step = &steps[i];
            step->code = codes[tap_random(&seed) % 5];
            step->if_true = tap_random(&seed) % (STEPS - 1 - i);
            step->if_false = tap_random(&seed) % (STEPS - 1 - i);
            step->operand =
                step->code == LOAD ? tap_random(&seed) % 2 * ARGUMENT : tap_random(&seed) % 8;
            reads_argument |= step->code == LOAD && step->operand;
        }
        bool can_kill = false;
        for (uint32_t argument = 0; argument < 16; argument++)
            can_kill |= run(steps, argument) == KILL;
        bool spares = mt_filter_judge(steps, STEPS, CALL) == MT_FILTER_ALLOWS;
        CHECK(reads_argument ? !(spares && can_kill) : spares != can_kill);
        spared += spares;
        refused += !spares;
    }
    CHECK(spared > 1000 && refused > 1000);
}

int main(void)
{
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        RUN(cases[i].name, test_case(i));
    RUN("random-filters", test_random_filters());
    return tap_finish();
}
