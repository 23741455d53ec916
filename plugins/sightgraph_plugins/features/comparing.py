"""Refusing features that cannot be compared."""

from .pyramid import FeatureKind


def require_kind(known: FeatureKind, holder: str, given: FeatureKind, owner: str) -> None:
    """`holder` and `owner` begin the two halves of the message: "the index holds", "the query has"."""
    if given == known:
        return
    ours, theirs = (f"`{kind.name}` features with {kind.cell}-pixel cells" for kind in (known, given))
    if ours == theirs:
        differing = [f"`{field}`" for field, value in vars(known).items() if value != getattr(given, field)]
        theirs = f"ones that differ in {' and '.join(differing)}"
    raise ValueError(f"{holder} {ours}, but {owner} {theirs}: give both the same `features` or `network`")
