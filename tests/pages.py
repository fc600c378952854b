"""The code on the docs' pages, and a shell to run it in."""

import os
import re
import subprocess
import sys
from pathlib import Path


def blocks(page, heading=None):
    """The language and code of each block on the page, or in one of its sections."""
    text = page.read_text("utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-c", f"exec 2>&1\n{script}"],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return done.stdout
