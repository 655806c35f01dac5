"""A FuseSoC core file for whatever an export holds."""

from collections.abc import Collection

from evolith.hw.testbench import TEMPLATES


def core_file(name: str, files: Collection[str]) -> str:
    """`files` are the export's others, which decide the core's targets."""
    endings = {file.removeprefix(name) for file in files}
    wrappers = [each for each in ("buffered", "triggered") if f"_{each}.v" in endings]
    template = TEMPLATES.get_template("fusesoc.core.jinja")
    return template.render(name=name, endings=endings, wrappers=wrappers)
