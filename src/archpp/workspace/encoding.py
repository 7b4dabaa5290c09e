"""Bytes to text and back, the same way everywhere."""


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8, such as GBK comments, survive and `encode` restores them."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
