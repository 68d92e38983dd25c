"""Puts a body, the style and the scripts into the shell of a page, and writes the result as two C
arrays, between which the data belongs."""

import argparse
import base64
import hashlib
from pathlib import Path


def c_array(name: str, text: str) -> str:
    data = text.encode()
    rows = (",".join(map(str, data[at:at + 24])) for at in range(0, len(data), 24))
    return f"static const unsigned char {name}[] = {{\n" + ",\n".join(rows) + "\n};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shell", type=Path)
    parser.add_argument("parts", type=Path, nargs="+", help=".html, .css and .js files, in order")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    body, style, script = (
        "\n".join(path.read_text("utf-8") for path in args.parts if path.suffix == suffix)
        for suffix in (".html", ".css", ".js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = args.shell.read_text("utf-8").replace("@SCRIPT_HASH@", digest)
    page = page.replace("@BODY@", body).replace("@STYLE@", style).replace("@SCRIPT@", script)
    head, tail = page.split("@DATA@")
    args.output.write_text(c_array("page_head", head) + c_array("page_tail", tail), "utf-8")


if __name__ == "__main__":
    main()
