"""Every kind of stage: its data, its exact behaviour and its graph."""
