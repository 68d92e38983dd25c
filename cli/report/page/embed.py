"""Puts the style and scripts into the page, and writes it as C arrays around the data's place."""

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
    parser.add_argument("page", type=Path)
    parser.add_argument("style", type=Path)
    parser.add_argument("scripts", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()

    script = "\n".join(path.read_text("utf-8") for path in args.scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = args.page.read_text("utf-8").replace("@SCRIPT_HASH@", digest)
    page = page.replace("@STYLE@", args.style.read_text("utf-8")).replace("@SCRIPT@", script)
    head, tail = page.split("@DATA@")
    args.output.write_text(c_array("page_head", head) + c_array("page_tail", tail), "utf-8")


if __name__ == "__main__":
    main()
