"""Reads the Vulkan API from the preprocessed headers, so that the layer fits those it has."""
from __future__ import annotations

import re
from typing import NamedTuple

ALIAS_SUFFIXES = ("", "KHR", "EXT", "AMD")


class Parameter(NamedTuple):
    type: str
    name: str


class Command(NamedTuple):
    name: str  # without "vk"
    returns: str
    parameters: list[Parameter]


def _parameters(declarations: str) -> list[Parameter]:
    return [Parameter(type_.strip(), name)
            for type_, name in re.findall(r"([^,;]*[ *])(\w+)(?:\[\w+\])* ?(?:[,;]|$)",
                                          declarations)]


class Api:
    def __init__(self, preprocessed: str) -> None:
        self._text = " ".join(preprocessed.split())
        self._commands = {
            name: Command(name, returns, _parameters(parameters)) for returns, name, parameters
            in re.findall(r"typedef (\w+) ?\( ?\* ?PFN_vk(\w+)\) ?\((.*?)\);", self._text)}
        self._structs = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", self._text))

    def aliases(self, name: str) -> list[Command]:
        """Empty for a command that these headers lack."""
        return [self._commands[name + suffix] for suffix in ALIAS_SUFFIXES
                if name + suffix in self._commands]

    def find_value(self, command: Command, name: str) -> str:
        """A C expression for the parameter `name`, or for that member of a parameter."""
        if any(parameter.name == name for parameter in command.parameters):
            return name
        for parameter in command.parameters:
            members = self._structs.get(re.sub(r"const|\W", "", parameter.type), "")
            if any(member.name == name for member in _parameters(members)):
                return f"{parameter.name}->{name}"
        raise LookupError(f"vk{command.name} has nothing called {name}")

    def constants(self, type_name: str) -> dict[int, str]:
        """The first name of each value of an enumeration, or of a set of 64-bit flags."""
        body = re.search(r"typedef enum %s \{(.*?)\}" % type_name, self._text)
        pairs = (re.findall(r"(\w+) = (\d\w*)", body[1]) if body else
                 re.findall(r"static const %s (\w+) = (\d\w*?)ULL" % type_name, self._text))
        return {int(value, 0): name for name, value in reversed(pairs) if "MAX_ENUM" not in name}

    def structs_by_type(self) -> dict[str, str]:
        """The structure that each VK_STRUCTURE_TYPE_ constant stands for."""
        by_letters = {"VKSTRUCTURETYPE" + name[2:].upper(): name for name in self._structs}
        return {constant: by_letters[constant.replace("_", "")]
                for constant in self.constants("VkStructureType").values()
                if constant.replace("_", "") in by_letters}
