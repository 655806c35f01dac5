"""Each study's report, as `sections(study)`. `output.py` lists them."""
