"""A project for Tiny Tapeout: a loader around the classifier, its test and its datasheet."""
