"""AAMI's classes and de Chazal's split, by name."""

import pytest

import evolith
from evolith.data.recordings.heartbeats import named_map
from evolith.errors import InputError


def test_ds2_has_every_beat_in_its_class(real_data):
    """Counted from the annotation files with wfdb alone."""
    options = {"beats": True, "window": "2samples", "channels": ["MLII"], "runs": False}
    data = evolith.windows(real_data / "mitdb", records=["DS2"], map="aami", **options)
    assert [sum(data.labels == name) for name in "NSVFQ"] == [44_259, 1_837, 3_221, 388, 7]


def test_a_lead_by_number_and_a_missing_record_are_pointed_out(real_data, run):
    command = "windows", real_data / "mitdb", "--beats", "--no-runs", "-o", "set.npz"
    told = run(*command, "--records=101,114,115", "--channels=1", "--map=aami,V=V,*=other").out
    assert "Channel 1 is 'MLII', but not in '114'" in told
    assert "other 5," in told and "No recording has" not in told
    assert "'99' of" in run(*command, "--records=99,100").refusal()


def test_pairs_rename_its_classes_or_single_symbols():
    renames = named_map("AAMI", {"V": "ectopic", "j": "escape", "*": "other"}, ignore=["Q"])
    assert [renames[symbol] for symbol in "EjA/"] == ["ectopic", "escape", "other", "Q"]
    with pytest.raises(InputError, match="the only name is aami"):
        named_map("amii")
