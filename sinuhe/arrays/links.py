"""Word links of a corpus: a `Ragged` array with a row for each pair, and one int32 a link."""

# A link is (source position << LINK_SHIFT) | target position. A pair's links are sorted and distinct.
LINK_SHIFT = 8
LINK_MASK = (1 << LINK_SHIFT) - 1
