"""Reads commands and constants from Khronos's gl.xml and glx.xml."""
from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from egl import EGL_PROTOTYPES

VENDOR = r"(?:ARB|EXT|KHR|OES|NV|AMD|ATI|APPLE|ANGLE|IMG|OVR|MESA|SGI|SGIX|OML|IBM|INTEL)?"


class Parameter(NamedTuple):
    type: str
    name: str


class Command(NamedTuple):
    name: str
    returns: str
    parameters: tuple[Parameter, ...]

    @property
    def declarations(self) -> str:
        return ", ".join(f"{each.type} {each.name}" for each in self.parameters) or "void"

    @property
    def arguments(self) -> str:
        return ", ".join(each.name for each in self.parameters)

    def has(self, parameter: str) -> bool:
        return any(each.name == parameter for each in self.parameters)


def split_declaration(text: str) -> Parameter:
    name = re.findall(r"\w+", text)[-1]
    return Parameter(text[:text.rindex(name)].strip(), name)


def parse_prototype(text: str) -> Command:
    head, parameters = text.rstrip(")").split("(")
    returns, name = split_declaration(head)
    declared = filter(None, parameters.split(","))
    return Command(name, returns, tuple(map(split_declaration, declared)))


class Registry:
    def __init__(self, folder: Path) -> None:
        self.commands = {each.name: each for each in map(parse_prototype, EGL_PROTOTYPES)}
        self.alias_of: dict[str, str] = {}
        self.constants: dict[str, str] = {}
        self.groups: dict[str, list[str]] = {}
        for name in ("gl.xml", "glx.xml"):
            root = ElementTree.parse(folder / name).getroot()
            for command in root.iterfind("commands/command"):
                self._add_command(command)
            for constant in root.iterfind("enums/enum"):
                self._add_constant(constant.attrib)

    def _add_command(self, element: ElementTree.Element) -> None:
        head, *parameters = (split_declaration("".join(part.itertext())) for part in element
                             if part.tag in ("proto", "param"))
        self.commands[head.name] = Command(head.name, head.type, tuple(parameters))
        for alias in element.iterfind("alias"):
            self.alias_of[head.name] = alias.attrib["name"]

    def _add_constant(self, attributes: dict[str, str]) -> None:
        self.constants.setdefault(attributes["name"], attributes["value"])
        for group in attributes.get("group", "").split(","):
            self.groups.setdefault(group, []).append(attributes["name"])

    def variants(self, pattern: str) -> list[Command]:
        """The commands whose names match, with or without a vendor's suffix, and their aliases. A
        variant with as many parameters as the core command gets that one's names for them."""
        matcher = re.compile(f"({pattern}){VENDOR}")
        found = []
        for name, command in self.commands.items():
            match = matcher.fullmatch(name) or matcher.fullmatch(self.alias_of.get(name, ""))
            if not match:
                continue
            core = self.commands.get(match[1], command)
            if len(core.parameters) == len(command.parameters):
                command = command._replace(parameters=tuple(
                    Parameter(own.type, other.name)
                    for own, other in zip(command.parameters, core.parameters)))
            found.append(command)
        if not found:
            raise LookupError(f"the registry has no command like {pattern}")
        return found
