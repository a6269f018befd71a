"""The kinds of HTML element, for tags in plain text and for whole documents alike."""


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These end a sentence even in plain text. So it leaves out the blocks whose names also serve as
# placeholders, as in "--listen <address>". In an HTML document, whatever is not INLINE ends a sentence.
BLOCK = _names(
    "article aside blockquote body br dd div dl dt fieldset figcaption figure footer h1 h2 h3 h4 h5 h6 hr "
    "html li nav ol p pre table tbody td tfoot th thead title tr ul"
)
# These stand inside a sentence, and move with their words.
INLINE = _names(
    "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark q s samp small span strike "
    "strong sub sup time tt u var wbr"
)
# These have no content and no end tag.
VOID = _names("area base br col embed hr img input link meta source track wbr")
# The content of these is not language.
VERBATIM = _names("code kbd math pre samp script style svg textarea var")
