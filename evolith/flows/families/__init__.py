"""One module for each `--model`. It defines `Options`, which extends `Settings`, and
`train(examples: Examples, options) -> Trained`."""
