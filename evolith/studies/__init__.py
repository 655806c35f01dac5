"""`evolith study`. A module named after a study is a `runner.Experiment`; the rest serve them."""
