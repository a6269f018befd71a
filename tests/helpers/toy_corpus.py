"""A small made-up German-English corpus of raw sentences, with reordering and an unlinked word."""

import random

_SUBJECTS = [
    ("der Mann", "the man"),
    ("die Frau", "the woman"),
    ("das Kind", "the child"),
    ("der Hund", "the dog"),
    ("die Katze", "the cat"),
    ("ein Lehrer", "a teacher"),
    ("der alte Bauer", "the old farmer"),
    ("ein kleines Mädchen", "a little girl"),
]
_VERBS = [
    ("sieht", "sees", "gesehen", "seen"),
    ("kauft", "buys", "gekauft", "bought"),
    ("findet", "finds", "gefunden", "found"),
    ("malt", "paints", "gemalt", "painted"),
    ("öffnet", "opens", "geöffnet", "opened"),
]
_ARTICLES = [("das", "the"), ("ein", "a")]
_ADJECTIVES = [("", ""), ("", ""), ("rote", "red"), ("große", "big"), ("neue", "new")]
_NOUNS = [
    ("Haus", "house"),
    ("Buch", "book"),
    ("Auto", "car"),
    ("Fenster", "window"),
    ("Boot", "boat"),
    ("Fahrrad", "bicycle"),
    ("Spielzeug", "toy"),
]
_PLACES = [("", ""), ("", ""), ("im Garten", "in the garden"), ("in der Stadt", "in the city"), ("doch", "")]


def toy_pairs(count, seed=0):
    generator = random.Random(seed)
    return [_pair(generator) for _ in range(count)]


def _pair(generator):
    subject, verb, article, adjective, noun, place = map(
        generator.choice, (_SUBJECTS, _VERBS, _ARTICLES, _ADJECTIVES, _NOUNS, _PLACES)
    )
    thing = [f"{article[side]} {adjective[side]} {noun[side]}" for side in (0, 1)]
    if generator.random() < 0.3:
        german, english = f"hat {thing[0]} {place[0]} {verb[2]}", f"has {verb[3]} {thing[1]} {place[1]}"
    else:
        german, english = f"{verb[0]} {thing[0]} {place[0]}", f"{verb[1]} {thing[1]} {place[1]}"
    return _sentence(f"{subject[0]} {german}"), _sentence(f"{subject[1]} {english}")


def _sentence(words):
    text = " ".join(words.split())
    return text[0].upper() + text[1:] + "."
