"""Finds the paths of `sog`, once every document that is on its way has had its entities listed."""

from collections import Counter
from collections.abc import Sequence

from afcs_store.db import tables
from afcs_store.db.core import declarations, reconcile
from afcs_store.db.driver import Connection, column, copy, new_ids, run
from afcs_store.db.vectors import embeddings
from afcs_store.synthesis.baselines import sog
from afcs_store.synthesis.baselines.sog import Paragraph

PARAGRAPHS_PER_TRANSACTION = 256
CANDIDATES = 200
"""For each entity. One such as "United States" is in millions of paragraphs."""

LOCK = "SELECT pg_advisory_xact_lock(hashtext('afcs.graph'))"
VERSION = "sha256(convert_to(d.title || E'\\n' || d.text, 'UTF8'))"

_PARAGRAPH = "l.id, l.document_id, l.basis, l.entities, l.keys, l.text"
_OPEN = "current AND recipe = %(recipe)s AND id <> ALL(%(avoided)s::bigint[])"
_READY = """
    SELECT recipe FROM unnest(%(recipes)s::text[]) wanted (recipe)
    WHERE EXISTS (SELECT FROM afcs.listings WHERE waiting AND recipe = wanted.recipe)
      AND NOT EXISTS (SELECT FROM afcs.ingests WHERE alive_until > clock_timestamp())
      AND NOT EXISTS (
          SELECT FROM afcs.tasks
          WHERE recipe = wanted.recipe AND stage = 'extract' AND state <> 'failed'
      )
"""
_WAITING = f"""
    SELECT {_PARAGRAPH} FROM afcs.listings l WHERE waiting AND recipe = %(recipe)s
    ORDER BY id LIMIT {PARAGRAPHS_PER_TRANSACTION}
"""
_NEIGHBOURS = f"""
    SELECT {_PARAGRAPH} FROM afcs.listings l, afcs.listings start
    WHERE start.id = %(start)s AND l.id = ANY(ARRAY(
        SELECT sharing.id FROM unnest(%(keys)s::text[]) key, LATERAL (
            SELECT id FROM afcs.listings WHERE keys @> ARRAY[key] AND {_OPEN} LIMIT {CANDIDATES}
        ) sharing
    ))
    ORDER BY l.document_id = start.document_id,
             CASE WHEN l.embedder = start.embedder
                  THEN l.embedding::vector <=> start.embedding::vector END,
             l.basis
    LIMIT {sog.WIDTH}
"""
# A basis is a hash, so those next to it are as good as drawn by lot.
_STRANGERS = " UNION ALL ".join(
    f"""(
        SELECT {_PARAGRAPH} FROM afcs.listings l WHERE {_OPEN} AND basis {side} %(input_hash)s
        ORDER BY basis {order} LIMIT 4
    )"""
    for side, order in ((">", "ASC"), ("<", "DESC"))
)
_USES = f"""
    SELECT count(*) FROM (
        SELECT FROM afcs.paths WHERE keys @> ARRAY[%(key)s::text] AND recipe = %(recipe)s
        LIMIT {CANDIDATES}
    ) used
"""
_VERSIONS = f"SELECT id, {VERSION} FROM afcs.documents d WHERE id = ANY(%(ids)s) ORDER BY id"
_PATH = "id document_id recipe start basis is_chain entities texts keys"


def advance(connection: Connection, recipes: Sequence[str]) -> bool:
    """Give some waiting paragraphs their paths and queue the writing. False if none can be."""
    if not (ready := column(connection, _READY, recipes=list(recipes))):
        return False
    run(connection, LOCK)
    embeddings.require_pgvector(connection)
    embeddings.install_pgvector(connection)
    finder = _Finder(connection, ready[0])
    starts = list(map(Paragraph._make, run(connection, _WAITING, recipe=ready[0])))
    options = declarations.recipes(connection)(ready[0]).options
    assert isinstance(options, sog.SogOptions)
    for start in starts:
        finder.add_paths(start, options)
    reconcile.reconcile(connection, sorted({start.document_id for start in starts}))
    return True


class _Finder:
    """The graph of one recipe, as `sog.walk` asks about it."""

    def __init__(self, connection: Connection, recipe: str) -> None:
        self._connection, self._recipe = connection, recipe
        self._uses: Counter[str] = Counter()

    def add_paths(self, start: Paragraph, options: sog.SogOptions) -> None:
        """Paths from one paragraph go different ways while there are any."""
        avoided: list[int] = []
        for turn in range(options.paths):
            stops, is_chain = sog.walk(start, options.hops, avoided, self)
            avoided += [stop.paragraph.id for stop in stops[1:2]]
            self._uses.update({stop.key for stop in stops})
            self._store(stops, is_chain, turn)

    def neighbours(self, walked: list[Paragraph], avoided: list[int]) -> list[Paragraph]:
        return self._find(_NEIGHBOURS, start=walked[0].id, keys=walked[-1].keys, avoided=avoided)

    def strangers(self, start: Paragraph, avoided: list[int]) -> list[Paragraph]:
        return self._find(_STRANGERS, input_hash=start.input_hash, avoided=avoided)

    def uses(self, key: str) -> int:
        if key not in self._uses:
            [self._uses[key]] = column(self._connection, _USES, key=key, recipe=self._recipe)
        return self._uses[key]

    def _find(self, sql: str, **values: object) -> list[Paragraph]:
        return list(map(Paragraph._make, run(self._connection, sql, recipe=self._recipe, **values)))

    def _store(self, stops: list[sog.Stop], is_chain: bool, turn: int) -> None:
        connection, ids = self._connection, [stop.paragraph.document_id for stop in stops]
        versions = run(connection, _VERSIONS, ids=ids)
        path = sog.path_along(stops, is_chain, [version for _, version in versions], turn)
        [id] = new_ids(connection, tables.paths, 1)
        fields = (path.start, path.input_hash, path.is_chain, path.entities, path.texts)
        row = (id, ids[0], self._recipe, *fields, [stop.key for stop in stops])
        copy(connection, tables.paths, _PATH, [row])
        rows = [(id, *version) for version in versions]
        copy(connection, tables.path_documents, "path_id document_id version", rows)
