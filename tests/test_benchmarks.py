import subprocess
import sys
from pathlib import Path


def test_the_benchmarks_start_without_djangos_settings():
    command, root = [sys.executable, "-m", "benchmarks", "--help"], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, env={}, capture_output=True, text=True)
    assert "takeover" in done.stdout, done.stderr
