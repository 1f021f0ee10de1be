-- Nothing here needs pgvector. afcs_store/db/embeddings.py makes the table of vectors once a model
-- is chosen, since the model decides their width.

CREATE TABLE afcs.embedder (
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    queued_until BIGINT,
    PRIMARY KEY (model)
);

CREATE VIEW embedder AS SELECT model, dimensions FROM afcs.embedder;

-- Folds case and accents. Punctuation becomes spaces, since in the C locale the parser takes all
-- that is not ASCII for letters. In scripts without spaces, each character is a word.
CREATE FUNCTION afcs.folded(text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(
    regexp_replace(
        normalize(regexp_replace(normalize(lower($1), NFKD), '[\u0300-\u036f]', '', 'g'), NFC),
        '[\u00a1-\u00bf\u060c\u061b\u061f\u0964\u2000-\u2bff\u3000-\u3004\u3008-\u3020\u30fb]',
        ' ', 'g'
    ),
    '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]', ' \& ', 'g'
);

-- The parser would take "and/or" for a path, "<b>" for markup and the end of "1914-18" for -18.
-- English stems do no harm to other languages, because a query is stemmed alike.
-- It is public, so that users' own queries can use the index.
CREATE FUNCTION afcs_words(text) RETURNS tsvector IMMUTABLE PARALLEL SAFE
RETURN to_tsvector('pg_catalog.english', translate(
    left(CASE WHEN octet_length($1) = length($1) THEN $1 ELSE afcs.folded($1) END, 10000),
    '-/<>', '    '
));

-- Every search reads the list of entries that are not yet sorted in, so it is kept short.
CREATE INDEX facts_words ON afcs.facts USING gin (afcs_words(statement))
WITH (gin_pending_list_limit = 1024);
