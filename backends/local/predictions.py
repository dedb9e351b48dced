"""Comparing what an engine expects next, at each place in a text, with what the original does."""

from statistics import fmean

Likeliest = list[tuple[int, float]]  # Tokens and their log-probabilities, the likeliest first.


def mean_gap(reference: list[Likeliest], engine: list[Likeliest]) -> float:
    """Returns the mean difference in log-probability, over the tokens that the reference lists."""

    def gap(expected: Likeliest, found: Likeliest) -> float:
        """A token that the engine did not list is at best as likely as the last that it did."""
        listed, least = dict(found), found[-1][1] if found else -100
        return fmean(abs(listed.get(token, least) - value) for token, value in expected)

    return fmean(gap(*pair) for pair in zip(reference, engine, strict=True))


def same_top_token(reference: list[Likeliest], engine: list[Likeliest]) -> float:
    """Returns the share of places at which both find the same token the likeliest."""
    pairs = zip(reference, engine, strict=True)
    return fmean(bool(found) and expected[0][0] == found[0][0] for expected, found in pairs)
