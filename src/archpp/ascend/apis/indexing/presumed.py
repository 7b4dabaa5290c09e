"""The compiler's own names, such as its intrinsics: those that the SDK uses and never declares."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from archpp.ascend.apis.indexing.functions import Function, SdkDeclaration
from archpp.syntax.cpp.words import KEYWORDS, declared_words, occurrences, words

_ENOUGH_LOCAL_USES = 6
"""A word that is a local name this often is taken for one everywhere, which saves most of the time."""
_BEFORE, _AFTER = 48, 8


def presumed_names(functions: Iterable[Function], declared: Iterable[SdkDeclaration]) -> dict[str, int]:
    """Code that several chips share may use what only some of them declare, so such a use proves nothing."""
    known: dict[str, int] = defaultdict(int)
    for declaration, mask, _ in declared:
        known[declaration.name] |= mask
    presumed: dict[str, int] = defaultdict(int)
    local_uses: Counter[str] = Counter()
    settled = set(KEYWORDS)
    for text, mask in _distinct_texts(functions).items():
        for word in words(text) - settled:
            if known[word] & mask or not mask & ~presumed[word]:
                continue
            if presumed[word] or not _is_local(word, text):
                presumed[word] |= mask
                continue
            local_uses[word] += 1
            if local_uses[word] == _ENOUGH_LOCAL_USES:
                settled.add(word)
    return {word: mask for word, mask in sorted(presumed.items()) if mask}


def _distinct_texts(functions: Iterable[Function]) -> dict[str, int]:
    texts: dict[str, int] = defaultdict(int)
    for function in functions:
        texts[function.text] |= function.mask
    return texts


def _is_local(word: str, text: str) -> bool:
    """Whether its first occurrence declares it."""
    start = next(occurrences(word, text))
    return word in declared_words(text[max(start - _BEFORE, 0) : start + len(word) + _AFTER])
