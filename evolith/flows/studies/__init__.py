"""The experiments of `evolith study`. Each module is a `flows.study.Experiment`."""
