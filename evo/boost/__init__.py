"""Training boosted trees, on ideal hardware and around faults."""
