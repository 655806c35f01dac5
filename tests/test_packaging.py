import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_whole_tree(tmp_path):
    """setuptools silently leaves out a subpackage or data file that is not listed."""
    source = tmp_path / "source"
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "evolith-demo")
    shutil.copytree(ROOT, source, symlinks=True, ignore=unwanted)
    linked = [path for path in (source / "evolith").iterdir() if path.is_symlink()]
    expected = {
        str(path.relative_to(source))
        for folder in (source / "evolith", *linked)
        for path in folder.rglob("*")
        if path.is_file()
    }
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
