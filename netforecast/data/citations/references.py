"""What a reference says of the work that it cites, in each database's style."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_DOI = re.compile(r"10\.\d{4,9}/[^\s,\w]*\w[^\s,]*")
_TITLE_LETTERS = 40
# Wiley's DOIs end in ";2-X". Older versions of bibliometrix end a reference with ".   ".
_WOS_BREAK = re.compile(r";(?!2-[\w#](?:[;,\].\s]|$))|\n|\.\s{3}")
_WOS = re.compile(r"(?:(.*?), )?((?:1[5-9]|20)\d\d)(?:, ([^,]*))?(?:, V([^,]+))?(?:, P([^,]+))?")
_CAPITAL = r"[^\W\d_a-z]"
_INITIALS = rf"{_CAPITAL}(?:[. -]{{1,2}}{_CAPITAL}){{0,3}}\.?(?:,? (?:Jr|JR|II|III)\.?)?"
_SCOPUS_NAME = re.compile(rf"[^,;:()]{{2,40}}?,? {_INITIALS}")
_SCOPUS_AUTHOR = re.compile(rf"({_SCOPUS_NAME.pattern}|(?i:et al)\.)[,;] ")
_SCOPUS_YEAR = re.compile(r"\(((?:1[5-9]|20)\d\d)\)")
_SCOPUS_PLACE = re.compile(r", (\d+)(?: \([^)]*\)|, [\d-]+)?, pp?\. (\w+)", re.IGNORECASE)


class Work(NamedTuple):
    """A record or a reference, with "" for whatever it does not say.

    Attributes
    ----------
    label : a record's id, or a reference as it was written.
    ids : its DOIs, or its id in the database.
    authors : their names as `author_name` writes them, or their ids.
    """

    label: str
    ids: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    year: str = ""
    venue: str = ""
    volume: str = ""
    page: str = ""
    title: str = ""

    @property
    def keys(self) -> list[tuple[str, ...]]:
        """Whatever identifies the work by itself."""
        keys: list[tuple[str, ...]] = [(each,) for each in self.ids]
        if self.authors and self.volume and self.page:
            keys.append((self._surname, self.year, _number(self.volume), _number(self.page)))
        if title := letters(self.title)[:_TITLE_LETTERS]:
            keys.append((self._surname, self.year, title))
        return keys

    @property
    def short_key(self) -> tuple[str, ...] | None:
        """The first author, year and venue, which several works may share."""
        return (*self.authors[:1], self.year, letters(self.venue)) if self.venue else None

    def contradicts(self, other: "Work") -> bool:
        """Tell whether two works that share a short key are known to differ."""
        fields = zip(*((w.ids, w.volume, w.page, w.title) for w in (self, other)), strict=True)
        return any(ours and theirs and ours != theirs for ours, theirs in fields)

    def is_another(self, other: "Work") -> bool:
        """Tell whether two works differ although they share a key.

        Databases attach wrong DOIs, and the parts of a series have titles that begin alike. A page
        alone may be mistyped, so the author or the title must differ too.
        """
        fields = ((_number(w.page), w._surname, letters(w.title)) for w in (self, other))
        page, *rest = (bool(a and b and a != b) for a, b in zip(*fields, strict=True))
        return page and any(rest)

    @property
    def _surname(self) -> str:
        return self.authors[0].partition(" ")[0] if self.authors else ""


def _number(written: str) -> str:
    return written.upper().lstrip("0")


@lru_cache(maxsize=2**16)
def letters(text: str) -> str:
    """Keep the letters and digits, in capitals and without accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).upper())


def dois(text: str) -> tuple[str, ...]:
    """Find the distinct DOIs in some text.

    >>> dois("DOI [10.1000/AB.1, DOI 10.1000/ab.1]")
    ('10.1000/ab.1',)
    """
    return tuple(sorted({doi.rstrip("].") for doi in _DOI.findall(text.lower())}))


@lru_cache(maxsize=2**16)
def author_name(written: str) -> str:
    """Reduce a name to the surname and first initial, which is all that references agree on.

    >>> [author_name(name) for name in ("van Eck, Nees Jan", "VAN ECK NJ", "Van Eck N. J.")]
    ['VANECK N', 'VANECK N', 'VANECK N']
    """
    surname, comma, given = written.partition(",")
    if not comma:
        parts = re.fullmatch(rf"(.+?)\s+({_INITIALS}|\S+)", written.strip())
        surname, given = parts.groups() if parts else (written, "")
    name = f"{letters(surname)} {letters(given)[:1]}".strip()
    return "" if name.startswith(("ANONYMOUS", "NOAUTHOR", "ETAL")) else name


def author_names(written: str) -> tuple[str, ...]:
    """Read a record's authors. Scopus used to part them with commas."""
    names = re.split(r"[;\n]|(?<=\.), (?=[^,]{2,}[, ])", written)
    return tuple(filter(None, map(author_name, names)))


def web_of_science(references: str) -> Iterator[Work]:
    """Read references such as "Small H, 1973, J AM SOC INFORM SCI, V24, P265, DOI 10.1002/x"."""
    for written in filter(None, map(str.strip, _WOS_BREAK.split(references))):
        found = _WOS.match(written.partition(", DOI ")[0])
        author, year, venue, volume, page = found.groups("") if found else [""] * 5
        venue = "" if "NO TITLE" in venue.upper() else venue.upper()
        yield Work(written, dois(written), author_names(author)[:1], year, venue, volume, page)


def scopus(references: str) -> Iterator[Work]:
    """Read "Small, H., Title (1973) Venue, 24, pp. 265-269" or, since 2023, with the year last."""
    names = ""
    for piece in filter(None, map(str.strip, references.split("; "))):
        if _SCOPUS_NAME.fullmatch(piece):  # Since 2025, semicolons also part the authors.
            names += f"{piece}; "
        else:
            yield _scopus_reference(names + piece)
            names = ""


def _scopus_reference(written: str) -> Work:
    names, start = [], 0
    while name := _SCOPUS_AUTHOR.match(written, start):
        names.append(author_name(name[1]))
        start = name.end()
    rest = written[start:]
    if not (years := list(_SCOPUS_YEAR.finditer(rest))):
        return Work(written, dois(written))
    year = years[-1] if rest.endswith(f", {years[-1][0]}") else years[0]
    before, after = rest[: year.start()].strip(", "), rest[year.end() :].strip()
    if after:
        title, venue = before, after.partition(",")[0]
    else:
        fields = re.sub(r"(?i)(, (pp?\. \S+|[\d-]+))+$", "", before).rsplit(", ", 1)
        title, venue = fields[0], "".join(fields[1:])
    if not title:  # A book's title stands where a journal's would.
        title, venue = venue, ""
    place = _SCOPUS_PLACE.search(rest)
    volume, page = place.groups() if place else ("", "")
    authors = tuple(filter(None, names))
    return Work(written, dois(written), authors, year[1], venue.upper(), volume, page, title)


def openalex(references: str) -> Iterator[Work]:
    """Read a list of OpenAlex's ids, which says nothing else of the works."""
    for work in openalex_ids(references):
        yield Work(f"https://openalex.org/{work}", (work,))


def openalex_ids(text: str) -> tuple[str, ...]:
    """Find the ids of works or of authors, however they are parted."""
    return tuple(re.findall(r"\b[WA]\d+\b", text.upper()))
