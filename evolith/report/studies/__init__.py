"""Each study's report. A module is named like its experiment, and gives `sections(study)`."""
