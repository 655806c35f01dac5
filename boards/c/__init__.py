"""Designs as C99. Each family writes its stages in the module named like its model's."""
