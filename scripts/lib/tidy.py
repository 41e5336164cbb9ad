"""Usage: tidy.py BUILD_DIR FILE...

Runs clang-tidy on the units that the build compiles, and reports on each FILE that they include.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JOBS = 2
FINDING_START = re.compile(r"^(?=\S.*:\d+:\d+: (?:error|warning): )", re.MULTILINE)
CHATTER = re.compile(r"^\d+ (warning|error)s? .*(generated\.|as errors?)\n", re.MULTILINE)


def compile_commands(build, files):
    """One command for each unit, largest first: clang-tidy would repeat one that is built twice."""
    ours = {Path(file).resolve() for file in files}
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    by_path = {Path(entry["directory"], entry["file"]): entry for entry in reversed(entries)}
    joined = [path for path in by_path if path.parent.name == "Unity"]
    joined.sort(key=lambda path: -path.stat().st_size)
    return {path: by_path[path] for path in joined + [path for path in by_path if path.resolve() in ours]}


def main(build, *files):
    commands = compile_commands(build, files)
    if not commands:
        sys.exit(f"lint: {build} compiles none of this checkout's files")
    included = "|".join(map(re.escape, files))

    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(JOBS) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        tidy = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", database,
                f"--header-filter=(^|/)({included})$"]
        # The commands are GCC's, with options that Clang may not know.
        tidy += ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Qunused-arguments",
                 "--extra-arg=-Wno-ignored-optimization-argument"]

        def run(path):
            return subprocess.run([*tidy, path], capture_output=True, text=True, errors="replace")

        failed = False
        shown = set()  # A header's finding comes up in every file that includes it.
        for result in pool.map(run, commands):
            failed |= result.returncode != 0
            for finding in FINDING_START.split(result.stdout) + [CHATTER.sub("", result.stderr)]:
                if finding not in shown:
                    shown.add(finding)
                    print(finding, end="", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
