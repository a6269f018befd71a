"""The corpora of `sinuhe demo`, as line-parallel files."""

import hashlib
import random
from collections import Counter
from dataclasses import dataclass
from http.client import HTTPException
from importlib import metadata
from pathlib import Path
from urllib.request import urlopen

from sinuhe.errors import InputError, SinuheError
from sinuhe.formats.po.messages import read_po
from sinuhe.progress import log
from sinuhe.storage.atomic import replacing
from sinuhe.storage.directory import sha256_of
from sinuhe.storage.lines import writing_lines

_MULTI30K_COMMIT = "a3d2e0d26b56f3846f66a952536ffed4e401d05a"
MULTI30K_URL = f"https://raw.githubusercontent.com/multi30k/dataset/{_MULTI30K_COMMIT}/data/task1/raw"
MULTI30K_SHA256 = {
    "train.de.gz": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "val.de.gz": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "test_2016_flickr.de.gz": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test_2016_flickr.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
}
_LARGEST_DOWNLOAD = 10 << 20
_TIMEOUT_SECONDS = 30
_TEST_PAIRS = 200
_SEED = 1


@dataclass(frozen=True, kw_only=True)
class DemoCorpus:
    source_language: str
    target_language: str
    credit: str
    train_source: Path
    train_target: Path
    test_source: Path
    test_target: Path
    dev_source: Path | None = None
    dev_target: Path | None = None


def plone_corpus(folder: Path, language: str = "de") -> DemoCorpus:
    """Plone's interface, from English. No source occurs twice, so the test set is unseen."""
    pairs = _plone_pairs(language)
    random.Random(_SEED).shuffle(pairs)
    test_size = min(_TEST_PAIRS, len(pairs) // 10)
    if test_size == 0:
        raise InputError(f"Plone has only {len(pairs)} translations into {language}. Try de or fr.")
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in (("test", pairs[:test_size]), ("train", pairs[test_size:])):
        for column, code in enumerate(("en", language)):
            with writing_lines(folder / f"{part}.{code}") as file:
                file.writelines(row[column] + "\n" for row in rows)
    return DemoCorpus(
        source_language="en",
        target_language=language,
        credit="the interface of Plone, by its translators (plone.app.locales)",
        train_source=folder / "train.en",
        train_target=folder / f"train.{language}",
        test_source=folder / "test.en",
        test_target=folder / f"test.{language}",
    )


def _plone_pairs(language: str) -> list[tuple[str, str]]:
    try:
        package = metadata.distribution("plone.app.locales")
    except metadata.PackageNotFoundError:
        raise InputError(
            "The demo's translations come with the `demo` extra, which is not installed. "
            "In Sinuhe's source folder, run: pip install '.[demo]'"
        ) from None
    catalogues = Path(str(package.locate_file("plone/app/locales/locales")), language, "LC_MESSAGES")
    pairs: dict[str, tuple[str, str]] = {}
    for path in sorted(catalogues.glob("*.po")):
        for pair in read_po(path, "en", language, Counter()):
            source, target = (" ".join(text.split()) for text in pair)
            if source and target:
                pairs.setdefault(source.casefold(), (source, target))
    return list(pairs.values())


def multi30k_corpus(folder: Path, base_url: str = MULTI30K_URL) -> DemoCorpus:
    """German to English image captions. Files that are in `folder` and intact are not fetched again."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, sha256 in MULTI30K_SHA256.items():
        if not (folder / name).is_file() or sha256_of(folder / name) != sha256:
            _download(f"{base_url.rstrip('/')}/{name}", folder / name, sha256)
    return DemoCorpus(
        source_language="de",
        target_language="en",
        credit="Multi30k image captions (Elliott et al. 2016), for research and education",
        train_source=folder / "train.de.gz",
        train_target=folder / "train.en.gz",
        dev_source=folder / "val.de.gz",
        dev_target=folder / "val.en.gz",
        test_source=folder / "test_2016_flickr.de.gz",
        test_target=folder / "test_2016_flickr.en.gz",
    )


def _download(url: str, path: Path, sha256: str) -> None:
    log.info("Downloading %s", url)
    remedy = f"Try again, or fetch the file some other way and save it as {path}."
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read(_LARGEST_DOWNLOAD)
    except (OSError, HTTPException, ValueError) as error:
        raise SinuheError(f"{url} could not be downloaded: {error}. {remedy}") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SinuheError(f"{url} is truncated or altered: its SHA-256 is not {sha256}. {remedy}")
    with replacing(path) as temporary:
        temporary.write_bytes(content)
