"""Reads Vulkan's commands, structures and constants from its registry, vk.xml."""
from __future__ import annotations

import math
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# The values that an extension adds to an enumeration start at BASE + (its number - 1) * BLOCK.
EXTENSION_BASE, EXTENSION_BLOCK = 1_000_000_000, 1000


class Parameter(NamedTuple):
    declaration: str  # in C
    type: str  # without const, pointers or array sizes
    name: str


class Command(NamedTuple):
    name: str  # without "vk"
    returns: str
    parameters: list[Parameter]
    alias_of: str | None = None
    tasks: frozenset[str] = frozenset()  # such as "action" and "synchronization"


def _for_vulkan(elements: Iterable[Element], attribute: str = "api") -> Iterator[Element]:
    """Leaves out what belongs only to Vulkan SC, or is disabled."""
    return (each for each in elements if "vulkan" in each.get(attribute, "vulkan").split(","))


def _parameter(element: Element) -> Parameter:
    return Parameter(" ".join("".join(element.itertext()).split()),
                     element.findtext("type", ""), element.findtext("name", ""))


def _value(constant: Element, extension_number: str) -> int | None:
    """None for an alias, and for a mere mention of a constant that is defined elsewhere."""
    if "bitpos" in constant.attrib:
        return 1 << int(constant.attrib["bitpos"])
    if "offset" in constant.attrib:
        number = int(constant.get("extnumber", extension_number))
        value = EXTENSION_BASE + (number - 1) * EXTENSION_BLOCK + int(constant.attrib["offset"])
        return -value if constant.get("dir") == "-" else value
    return int(constant.attrib["value"], 0) if "value" in constant.attrib else None


class Registry:
    """What vulkan_core.h declares: not platforms' extensions, nor constants behind a macro."""

    def __init__(self, path: Path) -> None:
        self._root = ElementTree.parse(path).getroot()
        extensions = _for_vulkan(self._root.iterfind("extensions/extension"), "supported")
        # Each block of requirements, with the number of the extension that it is in.
        self._required = [
            (block, owner.get("number", "0"))
            for owner in (*_for_vulkan(self._root.iterfind("feature")), *extensions)
            if not owner.get("platform") for block in _for_vulkan(owner.iterfind("require"))]
        self.commands = self._read_commands()
        self._structs = self._read_structs()

    @property
    def header_version(self) -> int:
        define = next(_for_vulkan(self._root.iterfind("types/type[name='VK_HEADER_VERSION']")))
        return int("".join(define.itertext()).split()[-1])

    def _required_names(self, tag: str) -> set[str]:
        return {each.attrib["name"] for block, _ in self._required for each in block.iterfind(tag)}

    def _read_commands(self) -> dict[str, Command]:
        elements = list(_for_vulkan(self._root.iterfind("commands/command")))
        commands = {}
        for element in (each for each in elements if "alias" not in each.attrib):
            name = element.findtext("proto/name", "")[2:]
            commands[name] = Command(
                name, element.findtext("proto/type", ""),
                [_parameter(each) for each in _for_vulkan(element.iterfind("param"))],
                tasks=frozenset(element.get("tasks", "").split(",")))
        for element in (each for each in elements if "alias" in each.attrib):
            name, original = element.attrib["name"][2:], element.attrib["alias"][2:]
            commands[name] = commands[original]._replace(name=name, alias_of=original)
        required = self._required_names("command")
        return {name: command for name, command in commands.items() if "vk" + name in required}

    def _read_structs(self) -> dict[str, list[Element]]:
        required = self._required_names("type")
        return {each.attrib["name"]: list(_for_vulkan(each.iterfind("member")))
                for each in _for_vulkan(self._root.iterfind("types/type[@category='struct']"))
                if each.attrib["name"] in required}

    def with_aliases(self, name: str) -> list[Command]:
        """Every name that a command has. Empty for one that this registry lacks."""
        if name not in self.commands:
            return []
        original = self.commands[name].alias_of or name
        return [each for each in self.commands.values() if original in (each.name, each.alias_of)]

    def find_value(self, command: Command, name: str) -> str:
        """A C expression for the parameter `name`, or for that member of a parameter."""
        if any(parameter.name == name for parameter in command.parameters):
            return name
        for parameter in command.parameters:
            if any(each.findtext("name") == name for each in self._structs.get(parameter.type, ())):
                return f"{parameter.name}->{name}"
        raise LookupError(f"vk{command.name} has nothing called {name}")

    def constants(self, type_name: str) -> dict[int, str]:
        """The first name of each value of an enumeration, or of each bit of a mask."""
        own = [(each, "0") for each in self._root.iterfind(f"enums[@name='{type_name}']/enum")]
        added = [(each, number) for block, number in self._required
                 for each in block.iterfind(f"enum[@extends='{type_name}']")
                 if "protect" not in each.attrib]
        names: dict[int, str] = {}
        for constant, number in own + added:
            value = _value(constant, number)
            if value is not None and any(True for _ in _for_vulkan([constant])):
                names.setdefault(value, constant.attrib["name"])
        return names

    def texel_blocks(self) -> dict[int, tuple[int, int]]:
        """The bytes and the texels in a block of each format that has only one aspect."""
        values = {name: value for value, name in self.constants("VkFormat").items()}
        blocks = {}
        for each in self._root.iterfind("formats/format"):
            components = {component.attrib["name"] for component in each.iterfind("component")}
            if each.attrib["name"] in values and each.find("plane") is None and not (
                    {"D", "S"} <= components):
                extent = each.get("blockExtent", "1").split(",")
                blocks[values[each.attrib["name"]]] = (int(each.attrib["blockSize"]),
                                                       math.prod(map(int, extent)))
        return blocks

    def structs_by_type(self) -> dict[str, str]:
        """The structure that each VK_STRUCTURE_TYPE_ constant stands for."""
        declared = set(self.constants("VkStructureType").values())
        return {members[0].attrib["values"]: name for name, members in self._structs.items()
                if members and members[0].get("values") in declared}
