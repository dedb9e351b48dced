"""A page's characters joined into phrases, with a form's values beside their labels."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from files.characters import TICKED, UNTICKED, Span, spans_text
from files.pdf.geometry import Box, Glyph, Phrase, Rule, Rules
from files.pdf.lines import lines_of

WIDE_GAP = 0.8  # Of the text's height. It is wider than the space between words.
CELL_GAP = 0.25  # Of the font's size. It is the least gap between a tight table's cells.
MAX_PLACED = 1_000_000  # Values times phrases on a page. No form for people has more.
MAX_STRIKES = 200  # Lines at the height of one line of text. More are a drawing.

_BULLET = re.compile(f"[{TICKED}{UNTICKED}☑•◦▪■●○o\ue000-\uf8ff]")


def phrases_of(glyphs: Sequence[Glyph], rules: Rules, entries: list[Phrase]) -> list[Phrase]:
    """Returns the phrases in the order of the file, which keeps a page's columns apart.

    `entries` are the values of the form's fields, which the file keeps away from the text.
    """
    if entries and len(entries) * len(glyphs) < MAX_PLACED:
        glyphs = [glyph for glyph in glyphs if not _is_filled_blank(glyph, entries)]
    # A field may be in the middle of a sentence, so its edge parts phrases as a line does.
    edges = [Rule(entry.box.left, entry.box.top, entry.box.bottom) for entry in entries]
    phrases = [
        _phrase_with_parts(group, rules.across)
        for group in _groups(glyphs, sorted([*rules.down, *edges]))
    ]
    printed, filled_in = _without_filled_in(phrases)
    if entries:
        printed = _from_top(printed)
    return _with_bullets_joined(_with_entries(printed, [*filled_in, *entries]))


def _from_top(phrases: list[Phrase]) -> list[Phrase]:
    """Puts the lines of a form with one column in order, as a file may draw some labels last."""
    lines = [(Box.around(phrase.box for phrase in line), line) for line in lines_of(phrases)]
    lines.sort(key=lambda line: line[0].top)
    if any(upper.is_level_with(lower) for (upper, _), (lower, _) in pairwise(lines)):
        return phrases
    return [phrase for _, line in lines for phrase in line]


def _is_filled_blank(glyph: Glyph, entries: list[Phrase]) -> bool:
    """Returns whether a character is part of a blank, ____, that a value is written over."""
    return glyph.text == "_" and any(entry.box.holds(*glyph.box.centre) for entry in entries)


def _groups(glyphs: Sequence[Glyph], borders: list[Rule]) -> Iterator[list[Glyph]]:
    """Yields the characters of each phrase. `borders` are lines down the page, from the left."""
    places = [border.at for border in borders]
    group: list[Glyph] = []
    for glyph in glyphs:
        if group and _are_apart(group[-1], glyph, borders, places):
            yield group
            group = []
        group.append(glyph)
    if group:
        yield group


def _are_apart(first: Glyph, second: Glyph, borders: list[Rule], places: list[float]) -> bool:
    before, after = first.box, second.box
    gap = max(after.left - before.right, before.left - after.right)
    if gap > WIDE_GAP * max(before.height, after.height):
        return True
    if before.top != after.top and not before.is_level_with(after):
        return second.follows_space  # With no space between them, they are a turned word.
    if not borders:
        return False
    (from_x, y), (to_x, _) = before.centre, after.centre
    between = borders[bisect_left(places, from_x) : bisect_left(places, to_x)]
    return any(border.start < y < border.end for border in between)


def _phrase_with_parts(glyphs: list[Glyph], across: list[Rule]) -> Phrase:
    jumps = [
        place
        for place, (before, after) in enumerate(pairwise(glyphs), 1)
        if after.follows_jump and after.box.left - before.box.right > CELL_GAP * after.size
    ]
    bounds = pairwise([0, *jumps, len(glyphs)] if jumps else [])
    parts = tuple(_phrase(glyphs[start:end], across) for start, end in bounds)
    return _phrase(glyphs, across)._replace(parts=parts)


def _phrase(glyphs: list[Glyph], across: list[Rule]) -> Phrase:
    box = Box.around(glyph.box for glyph in glyphs)
    strikes = _strikes_through(box, across)
    spans = [Span(glyphs[0].text, None, _is_struck(glyphs[0], strikes))]
    on_line = glyphs[0]  # The last character that was neither raised nor lowered.
    for glyph in glyphs[1:]:
        position = _position(glyph, on_line)
        if position is None:
            on_line = glyph
        text = f" {glyph.text}" if glyph.follows_space else glyph.text
        spans.append(Span(text, position, _is_struck(glyph, strikes)))
    return Phrase(spans_text(spans), box)


def _position(glyph: Glyph, on_line: Glyph) -> str | None:
    """Returns "superscript" or "subscript" for a character that is smaller, and off the line."""
    if glyph.size >= 0.87 * on_line.size or glyph.box.left < on_line.box.centre[0]:
        return None
    rise = (on_line.baseline - glyph.baseline) / on_line.size
    if rise > 0.2:
        return "superscript"
    return "subscript" if rise < -0.05 else None


def _strikes_through(box: Box, across: list[Rule]) -> list[Rule]:
    """Returns the lines through the middle of a phrase that end where it ends, or sooner."""
    first = bisect_left(across, box.top + 0.35 * box.height, key=lambda rule: rule.at)
    last = bisect_right(across, box.top + 0.68 * box.height, key=lambda rule: rule.at)
    if last - first > MAX_STRIKES:
        return []
    margin = box.height / 3
    return [
        rule
        for rule in across[first:last]
        if box.left - margin < rule.start and rule.end < box.right + margin
    ]


def _is_struck(glyph: Glyph, strikes: list[Rule]) -> bool:
    return bool(strikes) and any(rule.start < glyph.box.centre[0] < rule.end for rule in strikes)


def _without_filled_in(phrases: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """Parts a form that was filled in and then printed to PDF into its own text and its values.

    The values then come last in the file: they go back up the page, and most stand by a label.
    """
    jumps_up = (
        place
        for place, (before, after) in enumerate(pairwise(phrases), 1)
        if after.box.bottom < before.box.top
    )
    label_places = [
        place for place, phrase in enumerate(phrases) if phrase.text.endswith((":", "：", "__"))
    ]
    for place in jumps_up:
        label_count = bisect_left(label_places, place)
        # Every jump compares each value with each label, so a long page may have fewer labels.
        if not (len(phrases) - place) / 2 < label_count < MAX_PLACED / len(phrases) ** 1.5:
            continue
        labels = [phrases[label_place].box for label_place in label_places[:label_count]]
        values = phrases[place:]
        beside_labels = sum(
            any(label.is_level_with(value.box) and label.left <= value.box.left for label in labels)
            for value in values
        )
        if beside_labels > len(values) / 2:
            return phrases[:place], values
    return phrases, []


def _with_entries(phrases: list[Phrase], entries: list[Phrase]) -> list[Phrase]:
    """Puts each value beside its label, or all of them last if there are too many to place."""
    if not phrases or len(entries) * len(phrases) > MAX_PLACED:
        return [*phrases, *entries]
    entries_before: dict[int, list[Phrase]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.box.top // 5, entry.box.left)):
        entries_before[_place_for(entry.box, phrases)].append(entry)
    merged = entries_before[0]
    for place, phrase in enumerate(phrases, 1):
        merged += [phrase, *entries_before[place]]
    return merged


def _with_bullets_joined(phrases: list[Phrase]) -> list[Phrase]:
    """Makes one phrase of a bullet or a check box and the text that is right after it."""
    joined: list[Phrase] = []
    for phrase in phrases:
        if joined and _BULLET.fullmatch(joined[-1].text):
            mark, box, _ = joined[-1]
            if box.is_level_with(phrase.box) and phrase.box.left - box.right < 2 * box.height:
                joined[-1] = Phrase(f"{mark} {phrase.text}", Box.around([box, phrase.box]))
                continue
        joined.append(phrase)
    return joined


def _place_for(entry: Box, phrases: list[Phrase]) -> int:
    """Returns a value's place: after the text to its left, before that to its right, or below."""
    boxes = dict(enumerate(phrase.box for phrase in phrases))
    level = [place for place, box in boxes.items() if box.is_level_with(entry)]
    to_left = [place for place in level if boxes[place].left <= entry.left + 1]
    if to_left:
        return max(to_left, key=lambda place: boxes[place].left) + 1
    if level:
        return min(level, key=lambda place: boxes[place].left)
    above = [place for place, box in boxes.items() if box.top < entry.top]
    if not above:
        return 0
    return max(above, key=lambda place: (round(boxes[place].bottom), place)) + 1
