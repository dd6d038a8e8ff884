from collections.abc import Iterable
from typing import Self, final

__all__ = ["NgramCounter", "VERSION"]

VERSION: str

@final
class NgramCounter:
    def __new__(
        cls,
        analyzer: str,
        sizes: tuple[int, int],
        token_class: list[tuple[int, int]],
        min_token_chars: int,
        stop_words: list[bytes],
    ) -> Self: ...
    def add(self, texts: Iterable[bytes]) -> tuple[int, bool]: ...
    def finish(
        self, min_df: int, max_df: int
    ) -> tuple[list[str], tuple[bytearray, bytearray, bytearray]]: ...
