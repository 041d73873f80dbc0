"""The slips of hurried typing. Each one keeps the labels right."""

from hf_cner.starter.expansion import Pieces, Scope, text_of

_TEXT_SLIPS = 0.05  # for each piece between entities
_ENTITY_SLIPS = 0.02


def add_noise(pieces: Pieces, scope: Scope) -> Pieces:
    """Case and width are left alone, because the tokenizer folds them."""
    return tuple(
        (_slip_in_entity(text, scope) if label else _slip_in_text(text, scope), label)
        if scope.random.random() < (_ENTITY_SLIPS if label else _TEXT_SLIPS)
        else (text, label)
        for text, label in pieces
    )


def _slip_in_text(text: str, scope: Scope) -> str:
    """Put in a stray mark or an unknown word, perhaps in place of a character."""
    at = scope.random.randrange(len(text) + 1)
    return text[:at] + text_of(scope.draw("stray")) + text[at + scope.random.randint(0, 1) :]


def _slip_in_entity(text: str, scope: Scope) -> str:
    """Type a character or two twice, or mistype one. A short name would become another word."""
    if len(text) < 3:
        return text
    at = scope.random.randrange(len(text))
    if len(text) > 3 and scope.random.random() < 0.4:
        return text[:at] + text_of(scope.draw("han")) + text[at + 1 :]
    return text[: at + scope.random.randint(1, 2)] + text[at:]
