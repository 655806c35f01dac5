"""One module for each `--features`. It defines `Options`, which extends `Settings`, and
`train(examples: Examples, options) -> Inputs`, whose last stage gives a vector."""
