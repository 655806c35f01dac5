"""Networks of look-up tables, trained by discrete backfitting."""
