import re
from pathlib import Path

from evolith.report.demo import _demo_folder


def test_the_demo_writes_a_self_contained_report_of_what_it_measured(run):
    result = run("demo", "-o", "out", "--jobs", 1, "--json").json()
    assert result["score"]["accuracy"] > 0.9
    assert result["energy"]["gates"] <= 20
    assert result["verification"]["mismatches"] == 0
    page = Path("out/report.html").read_text()
    for figure in (result["score"]["accuracy"], result["baseline"]["accuracy"]):
        assert f"{100 * figure:.1f} %" in page
    assert "before layout" in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    # Even without its manifest, the next demo would replace every file.
    _demo_folder(Path("out")).manifest.unlink()
    _demo_folder(Path("out")).write({})
    assert [file.name for file in Path("out").iterdir()] == [".evolith-demo.sha256"]
