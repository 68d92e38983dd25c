"""Follows docs/tutorial.md with an installed utrace, on a model GPU whose times are exact."""
import re

from support import ROOT, build, run
from support.gpu_model import model_env
from support.process import PATH


def blocks(language):
    page = (ROOT / "docs/tutorial.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def test_each_step_shows_what_the_page_says(tmp_path):
    prefix = build().prefix
    env = {**model_env(model="pipelined"), "SOURCE": ROOT, "PATH": f"{prefix / 'bin'}:{PATH}",
           "PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    code, = blocks("c")
    (tmp_path / "game.c").write_text(code)
    plain, named, by_size, comparison = (
        run(["sh", "-ec", f"exec 2>&1\n{step}"], env, cwd=tmp_path, timeout=300).stdout
        for step in blocks("sh"))

    assert "warning" not in plain + named
    assert re.search(r"100\.0%.* fill_buffer", plain) and "shadows" not in plain
    assert re.search(r"66\.7%.* shadows > cascade 0 > fill_buffer", named)
    assert re.search(r"33\.3%.* shadows > cascade 1 > fill_buffer", named)
    assert "cascade 0 size=4194304" in by_size and (tmp_path / "report.html").exists()
    assert len(re.findall(r"\+100\b.* shadows > cascade \d", comparison)) == 2, comparison
