"""Run `mypy --strict` on the Python examples of some pages, or of the whole manual."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def code_of(page: Path) -> str:
    """The page's examples as one module, each line where it stands in the page."""
    text, code = page.read_text("utf-8"), ""
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.M | re.S):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


def main() -> int:
    pages = [*map(Path, sys.argv[1:])] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as folder:
        modules = [Path(folder, f"{page.stem}.py") for page in pages]
        for page, module in zip(pages, modules, strict=True):
            module.write_text(code_of(page), "utf-8")
        command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *modules]
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    print(re.sub(rf"\S*{Path(folder).name}/(\S+)\.py", r"\1.md", done.stdout), end="")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
