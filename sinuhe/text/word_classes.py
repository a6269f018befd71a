"""The closed classes of words that faithful output needs to know, in lower case.

For a language that is not listed, the function words are told by their statistics, and no word is known
to be a negation.
"""

import re
from functools import cache
from itertools import compress, count
from typing import NamedTuple

from sinuhe.text.languages import base_language


class WordClasses(NamedTuple):
    function: frozenset[str]  # a translation may do without them: articles, auxiliaries, plain prepositions
    negations: frozenset[str]
    numerals: frozenset[str]


_FUNCTION = {
    "en": "a an the this that these those of to in on at by for from with as into onto about "
    "be is are was were been being am 's 're 'm 've 'd 'll do does did doing have has had having will would "
    "shall should can could may might it its i you your we our us me my he his him she her they their them "
    "there here which who whom whose what so then than any some one such itself please and s don doesn didn "
    "isn aren wasn weren hasn haven hadn won wouldn couldn shouldn",
    "de": "der die das den dem des ein eine einen einem einer eines dies diese dieser dieses diesen diesem "
    "von vom zu zum zur in im ins an am ans auf aus bei beim mit für nach um als wie ab sein ist sind war "
    "waren bin sei wird werden wurde wurden worden hat haben hatte habe sich es er sie ich wir man ihm ihn "
    "ihr ihre ihren ihrem ihrer ihnen uns mir mich seine seinen seinem seiner dass da so dann denn doch ja "
    "mal schon wohl eben gerade bitte dabei darauf daran dazu davon damit dafür denen deren dessen was "
    "etwas und entlang vorbei herum hin her hinunter herunter hinauf herauf hinaus heraus hinein hoch "
    "zusammen miteinander befindet befinden gibt",
    "fr": "le la les l' un une des de d' du au aux à en dans sur par pour avec ce c' cet cette ces cela ça "
    "ceci celui celle ceux celles qui que qu' dont où lequel laquelle lesquels il ils elle elles on je j' "
    "nous vous me m' se s' y lui leur leurs son sa ses mon ma mes notre nos votre vos être est sont suis "
    "sommes êtes était étaient été étant soit soient sera seront serait avoir a ai avons avez ont avait "
    "ayant ait eu faire fait font ne n' et là ici donc ainsi alors bien tout même comme lors train t' "
    "agit veuillez c d j l m n s t qu hui moi eux ceux-ci celle-ci",
    "es": "el la los las lo un una unos unas de del a al en por para con que se le les me nos su sus este "
    "esta estos estas ese esa eso esto es son ser sido era fue está están estar ha han he hemos haber hay y "
    "e como cual él ella usted",
    "it": "il lo la i gli le l' un uno una un' di d' del dello della dei degli delle dell' a ad al alla ai "
    "alle all' da dal dalla in nel nella nei nelle nell' su sul sulla per con che si ci ne mi vi questo "
    "questa quello è sono essere stato stata era ha hanno ho avere viene e ed come cui suo sua",
    "pt": "o a os as um uma uns umas de do da dos das em no na nos nas ao à aos às por pelo pela para com "
    "que se lhe me seu sua seus suas este esta esse essa isto isso é são ser sido foi está estão estar tem "
    "têm ter há e como ele ela você",
    "nl": "de het een van te in op aan bij met voor naar om als uit af dit dat deze die er zich hij zij ze "
    "ik wij we u je zijn is was waren wordt worden werd heeft hebben had zal zullen zou en dan zo wel toch",
    "ru": "в во на с со к ко у о об от из по за для при и а же ли бы это этот эта эти этого этой то что как "
    "он она оно они его её ее их я мы вы вас вам быть был была было были будет будут есть является который "
    "которая которое которые пожалуйста",
    "zh": "的 了 着 过 是 在 和 与 把 被 地 得 之 个 這 这 那 一 吗 呢 吧 请 将 为 于 所 其 "
    "個 與 為 於 請 將",
}
_AUXILIARIES = "is are was were do does did has have had could would should must need"
CONTRACTED = {f"{word}n": word for word in _AUXILIARIES.split()} | {"won": "will", "'t": "not"}
NAMES = ("May", "Will", "US", "IT", "WHO", "AM", "UN", "DE", "ES", "ER")  # only spelt like function words
_NEGATIONS = {
    "en": "not 't n't no never none nothing nobody nowhere neither nor cannot without non",
    "de": "nicht nichts kein keine keinen keinem keiner keines keinerlei nie niemals niemand niemanden "
    "niemandem nirgends nirgendwo weder ohne nein",
    "fr": "pas non jamais rien aucun aucune nul nulle ni sans guère nullement aucunement",
    "es": "no nunca jamás nada nadie ningún ninguno ninguna ni sin tampoco",
    "it": "non no mai niente nulla nessun nessuno nessuna né senza",
    "pt": "não nunca jamais nada ninguém nenhum nenhuma nem sem",
    "nl": "niet niets geen nooit niemand nergens noch zonder nee",
    "ru": "не нет ни никогда ничего ничто никто нигде нельзя без невозможно",
    "uk": "не ні немає ніколи нічого ніхто без неможливо",
    "pl": "nie nigdy nic nikt żaden żadna żadne żadnych ani bez brak",
    "sv": "inte ej icke ingen inget inga aldrig ingenting utan nej",
    "da": "ikke ingen intet aldrig uden nej",
    "nb": "ikke ingen intet aldri uten nei",
    "fi": "ei en et emme ette eivät älä ilman",
    "hu": "nem ne nincs sem soha nélkül",
    "el": "δεν δε μη μην όχι ποτέ χωρίς",
    "ro": "nu niciun nicio niciodată nimic fără",
    "tr": "değil yok hayır asla",
    "zh": "不 没 沒 无 無 未 非 别 勿 否",
    "ja": "ん ず 不 無 非 未 否",
    "ko": "안 못",
    "th": "ไม่ อย่า",
}
_NUMERALS = {
    "en": "one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred "
    "hundreds thousand thousands million millions billion billions",
    "de": "eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig hundert tausend million "
    "millionen milliarde milliarden",
    "fr": "deux trois quatre cinq six sept huit neuf dix onze douze vingt cent mille million millions "
    "milliard milliards",
    "es": "dos tres cuatro cinco seis siete ocho nueve diez once doce veinte cien mil millón millones",
    "ru": "один одна два две три четыре пять шесть семь восемь девять десять сто тысяч миллионов",
}
# Words that can take in a negation: "not valid" is "ungültig".
_NEGATIVE = {
    "en": r"(un|non|dis|mis|in[acdefsv]|im[mp]|ir{2}|il{2}).{4,}|.{3,}(less|-free)|(fail|lack).*|hardly",
    "de": r"(un(?!d|s|ter)|nicht|fehl|miss).{2,}|.{3,}(los|frei)(e[mnrs]?)?",
    "fr": r"ne|n'|personne|(in[acdefhotuv]|im[mp]|ir{2}|il{2}|non-|dés|éch).{3,}",
    "es": r"(in[acdefhosv]|im[bp]|ir{2}|des|fall).{3,}",
    "it": r"(in[acdefsuv]|im[mp]|ir{2}|scon|fall).{3,}",
    "pt": r"(in[acdefsv]|im[p]|ir{2}|des|falh).{3,}",
    "nl": r"(on(?!der)|mis|niet-).{3,}|.{3,}(loos|loze)",
    "ru": r"(не|бе[зс]|отсутств|ошибк|сбо).+",
    "uk": r"(не|без|відсутн).+",
    "pl": r"(nie|bez).{3,}",
    "sv": r"(o|miss).{4,}",
    "ja": r"な|失",
    "tr": r".+(m[ae](z|d[ıi]|y[ıi]n|m[ıi]ş|yacak|yecek)|m[ıiuü]yor|s[ıiuü]z).*",
    "ko": r".*[않없못불].*|아니.*",
    "th": r"ไม่.+",
}
_UNITS = (
    "mm cm km kg mg ml kb mb gb tb kib mib gib px pt ms hz khz mhz ghz mph kw kwh eur usd gbp chf ecu euro "
    "euros dollar dollars cents pound pounds percent prozent degrees grad meter meters metres miles inches "
    "tonnes руб кб мб гб кг км 円"
)
UNIT_WORDS = frozenset(_UNITS.split())
# Languages that write in digits what others spell: 1月 for January.
_FOND_OF_DIGITS = ("ja", "zh", "ko")
_SPELLED = {
    "en": (
        "one two three four five six seven eight nine ten eleven twelve",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "january february march april may june july august september october november december",
        "once twice",
        "single double",
    )
}


@cache
def classes_of(language: str) -> WordClasses:
    language = base_language(language)
    return WordClasses(
        *(frozenset(each.get(language, "").split()) for each in (_FUNCTION, _NEGATIONS, _NUMERALS))
    )


def is_negative(word: str, language: str) -> bool:
    return _negative_pattern(language).fullmatch(word) is not None


def negative_words(words: list[str], language: str) -> list[int]:
    """Their places in the list."""
    return list(compress(count(), map(_negative_pattern(language).fullmatch, words)))


@cache
def _negative_pattern(language: str) -> re.Pattern[str]:
    return re.compile(_NEGATIVE.get(base_language(language), "(?!)"), re.IGNORECASE)


@cache
def spelled_numbers(language: str, other_language: str) -> dict[str, int]:
    """The words that may translate a number of the other language, or be translated by one."""
    if base_language(other_language) not in _FOND_OF_DIGITS:
        return {}
    rows = _SPELLED.get(base_language(language), ())
    return {word: value for row in rows for value, word in enumerate(row.split(), 1)}
