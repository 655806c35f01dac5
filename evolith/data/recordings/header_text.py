"""Text inside binary formats, which recorders write in whatever encoding their system has."""

_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


def decoded(text: bytes) -> str:
    """As UTF-8, in which any stray byte stands for its letter in Windows-1252."""
    return text.decode(errors="surrogateescape").translate(_WINDOWS_1252).strip()
