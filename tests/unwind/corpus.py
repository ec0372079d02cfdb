"""Writes a seeded C program whose functions have frames and control flow of many shapes."""

import random

HEAD = """
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define FUNCTION __attribute__((noinline, used))
typedef struct { long words[6]; } Big;
long (*volatile hook)(long, long);
volatile long shared[16];
volatile double real;
FUNCTION Big make_big(long seed) { return (Big){ { seed, shared[1], rand() } }; }
FUNCTION long take_big(long seed, Big big) { return seed + big.words[shared[2]]; }
FUNCTION _Noreturn void fail(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vfprintf(stderr, format, list);
    exit(1);
}
"""
BUFFER_SIZES = [0, 0, 0, 0, 8, 24, 100, 600, 1100, 5000, 40000, 70000, 300000]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.callees: list[tuple[str, int]] = [("hook", 2)]
        self.variables: list[str] = []
        self.may_return = True
        self.may_alloca = False

    def value(self) -> str:
        pick = self.random.choice
        return pick([pick(self.variables), pick(self.variables),
                     f"shared[{self.random.randrange(16)}]",
                     str(self.random.getrandbits(pick([4, 30]))),
                     f"({pick(self.variables)} {pick('+-*^&')} {pick(self.variables)})"])

    def call(self) -> str:
        name, count = self.random.choice(self.callees)
        return f"{name}({', '.join(self.value() for _ in range(count))})"

    def simple_statement(self) -> str:
        target, value = self.random.choice(self.variables), self.value()
        choices = [f"{target} += {self.call()};"] * 6 + [
            f'printf("%ld {self.random.getrandbits(16)}", (long){value});',
            f"{target} = take_big({value}, make_big({target}));",
            f"{{ double x = real * {self.random.random()}; {self.call()}; real = x + {target}; }}",
            f"if ({target} == {value}) abort();",
            f'if ({target} < {value}) fail("%ld", {target});',
            f"{target} /= shared[3];",
        ]
        if self.may_return:
            choices += [f"if ({target} > {value}) return {self.call()};",
                        f"if (!{target}) return {value};"]
        if self.may_alloca:
            choices += [f"KEEP(alloca({self.random.choice([target, '40'])}));"] * 2
        return self.random.choice(choices)

    def statement(self, depth: int) -> str:
        kind = self.random.randrange(12) if depth < 2 else None
        subject = self.random.choice(self.variables)
        if kind in (0, 1):
            return f"if ({subject} & {self.value()}) {self.block(depth)} else {self.block(depth)}"
        if kind == 2:
            return f"while (shared[4] > {subject}) {self.block(depth)}"
        if kind == 3:
            endings = ["break;"] * 5 + ["", "exit(2);"]
            cases = [f"case {n}: {self.simple_statement()} {self.random.choice(endings)}"
                     for n in range(self.random.randrange(3, 9))]
            return f"switch ({subject}) {{ {' '.join(cases)} }}"
        return self.simple_statement()

    def block(self, depth: int) -> str:
        count = self.random.randrange(1, 4)
        return "{\n" + "\n".join(self.statement(depth + 1) for _ in range(count)) + "\n}"

    def function(self, name: str) -> str:
        chance = self.random.random
        parameters = [f"p{i}" for i in range(self.random.choice([1, 1, 2, 3, 4, 7, 10]))]
        is_variadic, size = chance() < 0.15, self.random.choice(BUFFER_SIZES)
        self.variables = list(parameters)
        self.may_return, self.may_alloca = chance() < 0.85, chance() < 0.12
        lines = ["if (__builtin_expect(!p0, 1)) return 0;"] if chance() < 0.25 else []
        if is_variadic:
            lines += [f"va_list list; va_start(list, {parameters[-1]}); KEEP(&list);"]
        if size:
            lines += [f"char buffer[{size}]; KEEP(buffer);"]
        lines += [self.statement(0) for _ in range(self.random.randrange(1, 6))]
        if self.may_return:
            lines += [f"return {self.call() if chance() < 0.4 else self.value()};"]
        else:
            lines += [self.random.choice([f"for (;;) {self.block(1)}", "exit(p0);"])]
        if self.may_return:
            self.callees.append((name, len(parameters)))
        signature = ", ".join([f"long {p}" for p in parameters] + ["..."] * is_variadic)
        return f"FUNCTION long {name}({signature})\n{{\n" + "\n".join(lines) + "\n}\n"


def write_program(seed: int, functions: int) -> str:
    writer = Writer(seed)
    bodies = [writer.function(f"function_{index}") for index in range(functions)]
    return HEAD + "\n".join(bodies) + "int main(void) { return 0; }\n"
