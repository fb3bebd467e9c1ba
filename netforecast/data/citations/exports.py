"""The records in an export of Web of Science, Scopus or OpenAlex."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

import pandas as pd

from netforecast.data.citations import references
from netforecast.data.citations.history import Table
from netforecast.data.citations.references import Work
from netforecast.data.io.columns import plain_name, refuse_rows
from netforecast.data.io.files import File, data_files, kind_of, locate, read_utf8, reading
from netforecast.data.io.tables import PARQUET, WORKBOOKS, read_table
from netforecast.errors import DataError


class Database(NamedTuple):
    """How a database writes references and authors, and its headers for each role, best first."""

    name: str
    references: Callable[[str], Iterator[Work]]
    authors: Callable[[str], tuple[str, ...]]
    headers: Mapping[str, str]


class Record(NamedTuple):
    """A paper of the export. Its year is "" if the database has none for it yet."""

    work: Work
    abstract: str
    references: tuple[Work, ...]


WEB_OF_SCIENCE = Database(
    "Web of Science",
    references.web_of_science,
    references.author_names,
    {
        "references": "CR|Cited References",
        "year": "PY|Publication Year|EA|Early Access Date",
        "id": "UT|UT (Unique WOS ID)|UT (Unique ID)",
        "doi": "DI|DOI",
        "authors": "AU|Authors",
        "title": "TI|Article Title",
        "abstract": "AB|Abstract",
        # References name a journal by its abbreviation, which bibliometrix keeps within SR.
        "venue": "J9|Journal Abbreviation|SR|SO|Source Title",
        "volume": "VL|Volume",
        "page": "BP|Start Page",
    },
)
SCOPUS = Database(
    "Scopus",
    references.scopus,
    references.author_names,
    {
        "references": "References",
        "year": "Year",
        "id": "EID",
        "doi": "DOI",
        "authors": "Authors",
        "title": "Title",
        "abstract": "Abstract",
        "venue": "Source title",
        "volume": "Volume",
        "page": "Page start",
    },
)
OPENALEX = Database(
    "OpenAlex",
    references.openalex,
    references.openalex_ids,
    {
        "references": "referenced_works",
        "year": "publication_year|publication_date",
        "id": "id",
        "authors": "authorships.author.id|author_ids",
        "title": "title|display_name",
        "abstract": "abstract",
        "venue": "primary_location.source.display_name|primary_location_display_name",
    },
)
DATABASES = (WEB_OF_SCIENCE, SCOPUS, OPENALEX)
_ROLES = list(WEB_OF_SCIENCE.headers)
_YEAR = r"^(?:[A-Za-z]{3} (?:\d\d? )?)?((?:1[5-9]|20)\d\d)(?:[.,]0+|-\d\d-\d\d.*)?$"
_HOW = (
    'Export "Full Record and Cited References" from Web of Science, a CSV with "Include '
    'references" from Scopus, or a CSV with the column referenced_works from OpenAlex.'
)


def read_records(source: Any, options: Mapping[str, Any]) -> tuple[Database, list[Record]]:
    """Read a table, a file, a folder of files or a list of these, all from one database."""
    databases = {}
    records: list[Record] = []
    for part in _parts(source):
        is_table = isinstance(part, pd.DataFrame)
        table = part if is_table else _read_file(part, options)
        with nullcontext() if is_table else reading(part):
            database = _database_of(table)
            records += _records(table, database)
        databases[database.name] = database
    if len(databases) > 1:
        raise DataError(f"These exports are from {' and '.join(databases)}. Give one database's.")
    if not records:
        raise DataError("The export holds no records.")
    return database, records


def _parts(source: Table | list[Table]) -> Iterator[Any]:
    for part in source if isinstance(source, list | tuple) else [source]:
        if isinstance(part, pd.DataFrame):
            yield part
        else:
            path = locate(part)
            yield from sorted(data_files(path), key=str) if path.is_dir() else [path]


def _read_file(path: File, options: Mapping[str, Any]) -> pd.DataFrame:
    if kind_of(path) not in (*WORKBOOKS, *PARQUET):
        with reading(path):
            text = read_utf8(path, options.get("encoding", "utf-8")).lstrip()
            if re.match(rb"FN |PT \w\s", text):
                return _tagged(text.decode())
            if re.match(rb"@\w+\{|TY  - ", text):
                raise DataError(f"This is BibTeX or RIS, which is not read. {_HOW}")
            # Web of Science's own table quotes nothing, so a title may open a quote and leave it.
            if text.startswith(b"PT\tAU\t") and not re.search(rb'\t"[^\t]*; [^\t]*"\t', text):
                return _tabbed(text.decode())
    return read_table(path, (), **options).frame


def _tabbed(text: str) -> pd.DataFrame:
    """Read rows that are split at every tab, and may end in one."""
    header, *lines = re.split(r"\r\n?|\n", text)
    names = header.rstrip().split("\t")
    rows = {n: line.split("\t") for n, line in enumerate(lines, 2) if line.strip()}
    for number, cells in rows.items():
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise DataError(
                f"Line {number} does not have the header's {len(names)} fields. Export it again."
            )
    cut = [cells[: len(names)] for cells in rows.values()]
    return pd.DataFrame(cut, pd.Index(list(rows), name="line"), names)


def _tagged(text: str) -> pd.DataFrame:
    """Read Web of Science's plain text: a tag starts each field, and ER ends each record."""
    records, lines = [], []
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.replace("\ufeff", "\n")), 1):
        tag = line[:2].strip()
        if tag == "ER":
            records.append(
                {t: ("\n" if t in ("AU", "CR") else " ").join(fields[t]) for t in fields}
            )
            lines.append(number)
            fields = {}
        elif tag:
            values = fields[tag] = []
        values.append(line[3:].strip())
    if "PT" in fields:
        raise DataError("The last record has no closing ER, so the file is cut. Export it again.")
    return pd.DataFrame(records, pd.Index(lines, name="line"))


def _database_of(table: pd.DataFrame) -> Database:
    for database in DATABASES:
        if all(_columns(table, database, role) for role in ("references", "year")):
            # bibliometrix gives every database's records the tags of Web of Science.
            origin = set(table["DB"].astype(str)) if "DB" in table else ()
            true = next((d for d in DATABASES if d.name.upper() in origin), database)
            return true._replace(headers=database.headers)
    raise DataError(
        f"This has no column of references, or none of years, as a database names them. {_HOW} "
        "A table of citations needs one of papers beside it: use from_frames, or --papers."
    )


def _columns(table: pd.DataFrame, database: Database, role: str) -> list[pd.Series]:
    found = {plain_name(name): column for name, column in table.items()}
    wanted = map(plain_name, filter(None, database.headers.get(role, "").split("|")))
    return [found[name] for name in wanted if name in found]


def _cells(table: pd.DataFrame, database: Database, role: str) -> pd.Series:
    """Return each record's first value for a role, as text."""
    cells = pd.Series("", table.index, object, name=role)
    for column in _columns(table, database, role):
        text = column.astype(object).where(column.notna(), "").map(str).str.strip()
        text = text.str.replace(r"^(?:NA|\[No \w+ available\]|(\d+)\.0)$", r"\1", regex=True)
        if column.name == "SR":
            text = text.str.replace(r"^.*?, \d{4},? ?|(-[a-z])+$", "", regex=True)
        cells = cells.where(cells != "", text.to_numpy())
    return cells


def _records(table: pd.DataFrame, database: Database) -> Iterator[Record]:
    cells = {role: _cells(table, database, role) for role in _ROLES}
    years = cells["year"].str.extract(_YEAR, expand=False).fillna("")
    if (odd := (years == "") & (cells["year"] != "")).any():
        refuse_rows(cells["year"], odd.to_numpy(), "no year", "Write four digits, such as 2019.")
    if (nameless := cells["id"] + cells["doi"] + cells["title"] == "").any():
        remedy = "Keep one of these columns, which tell the records apart."
        refuse_rows(cells["id"], nameless.to_numpy(), "no id, DOI or title", remedy)
    for row in pd.DataFrame(cells | {"year": years}).itertuples(index=False):
        cited, year, label, doi, names, title, abstract, venue, volume, page = row
        own = references.openalex_ids(label) if database.name == OPENALEX.name else ()
        ids, authors = own or references.dois(doi), database.authors(names)
        label = next(filter(None, (*own, label, *ids, f"{''.join(authors[:1])}, {year}, {title}")))
        work = Work(label, ids, authors, year, venue.upper(), volume, page, title)
        yield Record(work, abstract, tuple(database.references(cited)))
