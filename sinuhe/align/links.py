"""Word links of a corpus, held like sentences: one int32 a link."""

from sinuhe.corpus.sentences import Sentences

# A link is (source position << LINK_SHIFT) | target position. A pair's links are sorted and distinct.
Links = Sentences
LINK_SHIFT = 8
LINK_MASK = (1 << LINK_SHIFT) - 1
