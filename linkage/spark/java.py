"""Finding a Java runtime that Spark can use."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from linkage.failures import SetupError

CHECKOUT = Path(__file__).resolve().parents[2]
SYSTEM_RUNTIMES = Path("/usr/lib/jvm")


def find_java() -> Path:
    """The home of the first runtime that is new enough for the installed Spark."""
    oldest = 11 if version("pyspark").startswith("3.") else 17
    for java in _candidates():
        if os.access(java, os.X_OK):
            home, release = _inspect(java)
            if release >= oldest:
                return home
    raise SetupError(
        f"Spark needs Java {oldest} or later, and there is none in JAVA_HOME or on the PATH. "
        "Install one (such as openjdk-17-jre-headless), or run scripts/setup in a checkout."
    )


def _candidates() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home, "bin/java")
    yield CHECKOUT / ".java/bin/java"  # where scripts/setup puts one
    if on_path := shutil.which("java"):
        yield Path(on_path)
    yield from sorted(SYSTEM_RUNTIMES.glob("*/bin/java"))


def _inspect(java: Path) -> tuple[Path, int]:
    """A runtime's home and major version, which is 0 if it does not start."""
    home = java.resolve().parent.parent
    if (home / "release").is_file():
        found = re.search(r'JAVA_VERSION="(\d+)', (home / "release").read_text("utf-8"))
        return home, int(found[1]) if found else 0
    # A version manager's shim, or the stub on macOS: only running it tells what is behind it.
    command = [str(java), "-XshowSettings:properties", "-version"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    found = re.search(r"java\.home = (.+)[\s\S]*java\.specification\.version = (\d+)", answer)
    return (Path(found[1]), int(found[2])) if found else (home, 0)
