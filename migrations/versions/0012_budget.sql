-- afcs_store/db/tables.py describes these.

ALTER TABLE afcs.documents
    ADD COLUMN annotations JSONB DEFAULT '{}' NOT NULL,
    ADD COLUMN rank DOUBLE PRECISION,
    ADD COLUMN realizations SMALLINT DEFAULT '0' NOT NULL;

ALTER TABLE afcs.tasks ADD COLUMN rank DOUBLE PRECISION;
DROP INDEX afcs.tasks_pending;
CREATE INDEX tasks_pending ON afcs.tasks (priority, rank DESC NULLS LAST, id) WHERE state = 'pending';

CREATE TABLE afcs.ranking (
    expression TEXT NOT NULL
);

CREATE OR REPLACE VIEW documents AS
SELECT id, source, source_id, title, language, url, revision_id, revised_at, license, recipes, text,
       wikidata_id, categories, metadata || annotations AS metadata
FROM afcs.documents
WHERE NOT removed;

CREATE OR REPLACE VIEW removed_documents AS
SELECT id, source, source_id, title, language, url, revision_id, revised_at, license, recipes,
       wikidata_id, categories, metadata || annotations AS metadata, removed_by
FROM afcs.documents
WHERE removed_by IS NOT NULL;

CREATE OR REPLACE VIEW tasks AS
SELECT id, document_id, recipe, stage, state, attempts, error, rank AS priority FROM afcs.tasks;

-- Drops the table of vectors, and makes it anew unless `dimensions` is null. It runs with its
-- owner's rights, so that a worker needs no right to create or drop anything.
CREATE FUNCTION afcs.reset_embeddings(dimensions integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller name := coalesce(nullif(current_setting('role'), 'none'), session_user);
BEGIN
    IF NOT has_table_privilege(caller, 'afcs.embedder', 'INSERT') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for table embedder';
    END IF;
    DROP VIEW IF EXISTS public.fact_embeddings;
    DROP TABLE IF EXISTS afcs.embeddings;
    IF dimensions IS NULL THEN
        RETURN;
    END IF;
    EXECUTE 'CREATE TABLE afcs.embeddings ('
         || '    fact_id BIGINT PRIMARY KEY REFERENCES afcs.facts (id) ON DELETE CASCADE, embedding '
         || (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')
         || '.halfvec(' || dimensions || ') NOT NULL)';
    -- In line: a search that has to fetch each vector from elsewhere is several times slower.
    ALTER TABLE afcs.embeddings ALTER embedding SET STORAGE PLAIN;
    CREATE VIEW public.fact_embeddings AS SELECT fact_id, embedding FROM afcs.embeddings;
END $$;
