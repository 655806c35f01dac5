"""The public data sets that `evolith data` knows, with their terms and checksums."""

import gzip
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, with_config


@dataclass(frozen=True, kw_only=True)
class ZipArchive:
    """A zip file. It is checked by its contents, which stay the same when it is packed again."""

    address: str
    members: str  # a pattern for the ends of the paths to unpack, which become their names
    checked: str = ".*"  # and for those that `sha256` covers, joined in the order of their names
    sha256: str
    folder: str = ""


@with_config(extra="forbid")
@dataclass(frozen=True, kw_only=True)
class PublicSet:
    about: str
    terms: str
    credit: str
    address: str  # the others are relative to this one
    sign: str  # a glob that a folder with this set matches
    files: Mapping[str, str] = field(default_factory=dict)  # each with its SHA-256
    listed: str = ""  # a pattern for the files to take from the publisher's SHA256SUMS.txt
    archives: tuple[ZipArchive, ...] = ()
    parts: tuple[str, ...] = ()  # folders that are fetched one at a time
    # What the checksums cover of a file, where copies differ in ways that do not matter.
    essence: Literal["whole", "unpacked", "unpadded"] = "whole"

    def essence_of(self, content: bytes) -> bytes:
        if self.essence == "unpacked":
            return gzip.decompress(content)
        return content.translate(None, b" \r") if self.essence == "unpadded" else content


_TEXT = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
CATALOGUE = TypeAdapter(dict[str, PublicSet]).validate_python(tomllib.loads(_TEXT))
