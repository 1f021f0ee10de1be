-- A fact's status, from its rejection and the verdict for its segment's context, if it has one.
CREATE FUNCTION afcs.status(rejected boolean, verdict text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN rejected THEN 'rejected' ELSE coalesce(verdict, 'pending') END;

CREATE OR REPLACE VIEW facts AS
SELECT f.id, s.document_id, s.unit_id, d.title, f.recipe, u.section_type, u.section_path,
       f.subject, f.predicate, f.value, f.value_type, f.statement,
       substr(s.text, f.start + 1, f."end" - f.start) AS evidence,
       u.char_start + s.start + f.start AS char_start,
       u.char_start + s.start + f."end" AS char_end,
       afcs.status(f.rejected, v.status) AS status, v.score, v.reason, p.model
FROM afcs.facts f
JOIN afcs.segments s ON s.id = f.segment_id
LEFT JOIN afcs.units u ON u.id = s.unit_id
LEFT JOIN afcs.documents d ON d.id = s.document_id
LEFT JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(s.context)
LEFT JOIN afcs.pins p ON p.id = f.pin_id
WHERE s.unit_id IS NOT NULL AND NOT f.superseded;

-- The wiki pages that a sync follows. One with no recipe has only ever come as a redirect or the like.
CREATE VIEW afcs.followed AS
SELECT id, source, source_id, title FROM afcs.documents
WHERE source_id ~ '^[0-9]{1,18}$' AND NOT withdrawn AND cardinality(recipes) > 0;
