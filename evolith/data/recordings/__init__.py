"""From devices' files to labelled samples, and where to cut them into windows."""
