"""External programs, the cache, files, progress and the parallel map."""
