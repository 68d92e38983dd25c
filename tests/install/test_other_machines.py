"""AArch64, under qemu-user, and 32-bit x86. Both are built with warnings as errors."""
import pytest

from installing import CONSUMER, assert_is_recorded, assert_traces_itself
from support import ROOT, build, run
from support.cmocka import compile_unit, requested

ELF_MACHINES = {"aarch64": "AArch64", "i686": "Intel 80386"}
UNITS = sorted(ROOT.glob("tests/*/unit_*.c"))
each_machine = pytest.mark.parametrize("machine", ELF_MACHINES)


def needs_only_the_library(unit):
    """The command line, and other libraries, aren't built for these machines."""
    return not requested(unit, "libs") and not any(
        source.startswith("cli/") for source in requested(unit, "sources"))


def consumer(machine, **options):
    cross = build(machine)
    return [*cross.variant.runner, cross.compile(
        CONSUMER / "main.c", definitions=CONSUMER / "tracepoints.py", **options)]


@each_machine
def test_the_library_and_the_layer_build(machine):
    folder = build(machine).make()
    for file in (folder / "src/libutrace.so", *folder.glob("layer/*.so")):
        assert ELF_MACHINES[machine] in run(["readelf", "-h", file]).stdout
    assert list(folder.glob("layer/*.so"))


@each_machine
@pytest.mark.parametrize("unit", list(filter(needs_only_the_library, UNITS)),
                         ids=lambda unit: unit.stem)
def test_unit_tests_pass(machine, unit, tmp_path):
    done = run([*build(machine).variant.runner, compile_unit(unit, machine)], cwd=tmp_path,
               timeout=300)
    assert "[  PASSED  ]" in done.stderr


@each_machine
def test_a_program_traces_itself(machine, tmp_path):
    assert_traces_itself(consumer(machine), tmp_path)


@pytest.mark.parametrize("static", [False, True])
def test_the_64_bit_recorder_traces_a_32_bit_program(static, tmp_path):
    assert_is_recorded(build().utrace, consumer("i686", static=static), tmp_path)
