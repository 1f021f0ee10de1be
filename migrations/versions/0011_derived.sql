ALTER TABLE afcs.segments ADD COLUMN revision_id BIGINT, ADD COLUMN row_index INTEGER;

-- Columns of fixed width come first, so that a row needs little padding.
ALTER TABLE afcs.facts
    ADD COLUMN value_date DATE,
    ADD COLUMN value_date_end DATE,
    ADD COLUMN column_index SMALLINT,
    ADD COLUMN is_approximate BOOLEAN,
    ADD COLUMN date_precision TEXT,
    ADD COLUMN value_number NUMERIC,
    ADD COLUMN value_number_max NUMERIC,
    ADD COLUMN value_unit TEXT,
    ADD COLUMN subject_entity TEXT,
    ADD COLUMN value_entity TEXT;

CREATE INDEX facts_value_number ON afcs.facts (value_number) WHERE value_number IS NOT NULL;
CREATE INDEX facts_value_date ON afcs.facts (value_date) WHERE value_date IS NOT NULL;
CREATE INDEX facts_subject_entity ON afcs.facts (subject_entity) WHERE subject_entity IS NOT NULL;
CREATE INDEX facts_value_entity ON afcs.facts (value_entity) WHERE value_entity IS NOT NULL;

CREATE OR REPLACE VIEW facts AS
SELECT f.id, s.document_id, s.unit_id, d.title, f.recipe, u.section_type, u.section_path,
       f.subject, f.predicate, f.value, f.value_type, f.statement,
       substr(s.text, f.start + 1, f."end" - f.start) AS evidence,
       u.char_start + s.start + f.start AS char_start,
       u.char_start + s.start + f."end" AS char_end,
       afcs.status(f.rejected, v.status) AS status, v.score, v.reason, p.model,
       f.value_number, f.value_number_max, f.value_unit,
       f.value_date, f.value_date_end, f.date_precision, f.is_approximate,
       f.subject_entity, f.value_entity, s.row_index, f.column_index, s.revision_id
FROM afcs.facts f
JOIN afcs.segments s ON s.id = f.segment_id
LEFT JOIN afcs.units u ON u.id = s.unit_id
LEFT JOIN afcs.documents d ON d.id = s.document_id
LEFT JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(s.context)
LEFT JOIN afcs.pins p ON p.id = f.pin_id
WHERE s.unit_id IS NOT NULL AND NOT f.superseded;

CREATE INDEX documents_wikidata ON afcs.documents (wikidata_id) WHERE wikidata_id IS NOT NULL;

CREATE VIEW entities AS
SELECT title, wikidata_id, id AS document_id, source, NULL::text AS redirect_to
FROM afcs.documents
WHERE NOT removed
UNION ALL
SELECT r.title, d.wikidata_id, d.id, r.source, r.redirect_to
FROM afcs.documents r
LEFT JOIN afcs.documents d ON d.title = r.redirect_to AND d.source = r.source AND NOT d.removed
WHERE r.redirect_to IS NOT NULL;

-- afcs_store/db/derived/backfill.py fills the new columns of stored rows, and then drops this.
DO $$ BEGIN
    IF EXISTS (SELECT FROM afcs.segments) THEN
        CREATE TABLE afcs.backfill AS SELECT 0::bigint AS done_until;
    END IF;
END $$;
