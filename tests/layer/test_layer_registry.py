"""The layer's tables against Vulkan's registry, and the search for that registry."""
import importlib
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, run
from support.paths import CACHE
from support.vulkan import new_stack_dir

TABLES = ROOT / "layer/tables"
REGISTRY = "share/vulkan/registry/vk.xml"


@pytest.fixture
def table(monkeypatch):
    monkeypatch.syspath_prepend(TABLES)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return importlib.import_module


def installation(stack):
    """The include folder and the registry. Mesa's source has the newest pair there is."""
    if stack == "mesa":
        include = CACHE / "mesa/trixie-backports/include"
        if not include.exists():
            pytest.skip("needs a recent Mesa's source: run scripts/get-mesa trixie-backports")
        return include, include.parent / "src/vulkan/registry/vk.xml"
    prefix = Path("/usr") if stack == "debian" else new_stack_dir()
    return prefix / "include", prefix / REGISTRY


def names_in(rows):
    return {name for row in rows for name in row.commands.split()}


@pytest.mark.parametrize("stack", ["debian", "new", "mesa"])
def test_every_action_command_is_timed_or_listed_as_left_out(table, stack):
    registry = table("registry").Registry(installation(stack)[1])
    timed = {name for each in table("ranges").ACTIONS for name in each.commands}
    left_out = names_in(table("left_out").LEFT_OUT)
    assert timed & left_out == set()
    passes = {name for name in names_in(table("hooks").PASSES) if name.startswith("Cmd")}
    known = {alias.name for name in timed | passes | left_out | names_in(table("hooks").LABELS)
             for alias in registry.with_aliases(name)}
    actions = {name for name, command in registry.commands.items()
               if command.tasks & {"action", "synchronization"}}
    assert len(actions) > 80
    assert sorted(actions - known) == []


def test_the_tables_name_only_real_commands(table):
    commands = table("registry").Registry(installation("mesa")[1]).commands
    # This one is provisional. Only some versions, such as 1.4.309, have it in vulkan_core.h.
    assert names_in(table("hooks").HOOKS + table("left_out").LEFT_OUT) - set(commands) == {
        "CmdCudaLaunchKernelNV"}
    for ours in table("newer").NEWER_COMMANDS:
        real = commands[ours.name]
        assert ours.returns == real.returns
        assert ["*" in each.declaration for each in ours.parameters] == [
            "*" in each.declaration for each in real.parameters]


@pytest.mark.parametrize("stack", ["debian", "new", "mesa"])
def test_what_is_read_from_the_registry_is_what_the_headers_declare(table, stack, tmp_path):
    include, path = installation(stack)
    registry = table("registry").Registry(path)
    header = (include / "vulkan/vulkan_core.h").read_text()
    assert set(registry.commands) == set(re.findall(r"VKAPI_CALL vk(\w+)\(", header))
    source = tmp_path / "constants.c"
    source.write_text("#include <vulkan/vulkan_core.h>\nvoid check(void) {\n" + "".join(
        f'extern void wrong_{name}(void) __attribute__((error("not {value}")));\n'
        f"if ({name} != {value}ull) wrong_{name}();\n"
        for enum in table("ranges").ENUMS for value, name in registry.constants(enum).items())
        + "}\n")
    run(["cc", "-O1", "-c", f"-I{include}", source, "-o", tmp_path / "constants.o"])
    assert registry.constants("VkFormat")[1000156000] == "VK_FORMAT_G8B8G8R8_422_UNORM"
    assert registry.structs_by_type()["VK_STRUCTURE_TYPE_SUBMIT_INFO_2"] == "VkSubmitInfo2"


def test_constants_that_need_a_macro_are_left_out(table, tmp_path):
    """In Vulkan 1.4.309, the provisional VK_NV_present_metering names no platform."""
    original = installation("debian")[1]
    edited = tmp_path / "vk.xml"
    edited.write_text(original.read_text().replace(' platform="provisional"', ""))
    structs = table("registry").Registry(edited).structs_by_type()
    assert "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR" not in structs
    assert structs == table("registry").Registry(original).structs_by_type()


def find_registry(given, *compiler_flags, **options):
    return run([sys.executable, "-B", TABLES / "find_registry.py", given, "cc", *compiler_flags],
               **options)


def test_the_registry_is_that_of_the_headers_in_use(tmp_path):
    include, registry = installation("new")
    assert find_registry("", f"-I{include}").stdout == f"{registry.resolve()}\n"
    assert find_registry("").stdout == f"/usr/{REGISTRY}\n"
    assert re.search(r"has header version \d+, but /usr/include/vulkan/vulkan_core.h has \d+",
                     find_registry(registry, check=False).stderr)

    for name in ("vulkan", "vk_video"):
        shutil.copytree(f"/usr/include/{name}", tmp_path / "include" / name)
    done = find_registry("", f"-I{tmp_path}/include", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"there is no {tmp_path}/{REGISTRY}" in done.stderr
