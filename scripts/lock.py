"""Write requirements.txt: the exact versions that pyproject.toml resolves to. Run it as `make lock`."""

import json
import subprocess
import sys
from pathlib import Path

TORCH = "torch==2.13.0"
UNLISTED = ("gnnrai", "nvidia", "cuda", "triton")
"""The project itself, and what torch pins for each platform."""


def main() -> None:
    resolve = ["install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-", ".[dev]", TORCH]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "pip", *resolve]))
    packages = (package["metadata"] for package in report["install"])
    pins = sorted(f"{package['name'].lower()}=={package['version'].split('+')[0]}" for package in packages)
    lines = ["# Generated from pyproject.toml by `make lock`.", *(pin for pin in pins if not pin.startswith(UNLISTED))]
    Path("requirements.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
