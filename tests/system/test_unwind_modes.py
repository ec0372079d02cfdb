"""Each value of MEMTRACE_UNWIND, on code that is built the way it needs."""

import pytest

PATHS = {111: ["main", "outer", "middle", "inlined", "inner"], 222: ["main", "outer", "inner"]}
MIPS = ("mips", "mipsel", "mipsn32", "mipsn32el", "mips64", "mips64el")
NO_LIBUNWIND = ("musl", "mips", "mipsn32", "mipsn32el", "mips64")  # Debian has none for these.
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer")


def trace(target, mode, *flags):
    return target.trace([target.compile("path.c", *flags)], {"MEMTRACE_UNWIND": mode}).check()


def paths(done):
    """Maps each block's size to its frames, from the outermost `main` on."""
    stacks = {size: stack.split(";") for stack, size in done.capture.folded("live").items()}
    return {size: frames[frames.index("main") if "main" in frames else 0:]
            for size, frames in stacks.items()}


@pytest.mark.parametrize("flags", [("-funwind-tables",), NO_TABLES], ids=["tables", "no-tables"])
@pytest.mark.unshared
def test_auto_finds_the_whole_stack(target, flags):
    done = trace(target, "auto", *flags)
    assert paths(done) == PATHS
    process = done.capture.process()
    assert (process["complete_stack_share"], process["guessed_stack_share"]) == (1, 0)


@pytest.mark.not_on(*NO_LIBUNWIND)
@pytest.mark.not_on("mips64el")  # Debian's unw_backtrace() dies of SIGBUS there, untraced too.
def test_libunwind_follows_tables(target):
    done = trace(target, "libunwind", "-fasynchronous-unwind-tables")
    assert done.messages == []
    assert paths(done) == PATHS


@pytest.mark.on(*NO_LIBUNWIND)
def test_missing_libunwind_is_named(target):
    done = trace(target, "libunwind")
    assert len(done.messages) == 1 and "libunwind" in done.messages[0]
    assert done.capture.process()["live_bytes"] == 333


@pytest.mark.not_on(*MIPS)
def test_fp_follows_frame_pointers(target):
    state = ["-marm"] if target.arch.startswith("arm") else []  # Thumb code has no chain.
    assert paths(trace(target, "fp", *NO_TABLES, "-fno-omit-frame-pointer", *state)) == PATHS


@pytest.mark.on(*MIPS)
def test_fp_without_a_chain_keeps_the_caller(target):
    done = trace(target, "fp", "-fno-omit-frame-pointer")
    assert done.capture.folded("live") == {"[cut];inner": 333}
    assert done.capture.process()["complete_stack_share"] == 0


def test_scan_finds_every_frame_and_admits_to_guessing(target):
    done = trace(target, "scan", *NO_TABLES)
    for size, frames in paths(done).items():
        rest = iter(frames)
        assert all(frame in rest for frame in PATHS[size]), frames
    process = done.capture.process()
    assert (process["live_bytes"], process["guessed_stack_share"]) == (333, 1)
