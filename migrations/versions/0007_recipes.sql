-- A pin held the settings of every recipe. It keeps those that its own recipe takes.
UPDATE afcs.pins SET options = (
    SELECT jsonb_object_agg(key, value)
    FROM jsonb_each(options), coalesce(options ->> 'like', recipe) method
    WHERE CASE
        WHEN key IN ('expansion', 'like', 'facts_from', 'prompts') THEN true
        WHEN key IN ('pairs', 'triples') THEN method = 'entigraph'
        WHEN key IN ('hops', 'paths') THEN method = 'sog'
        WHEN key = 'styles' THEN method IN ('wrap', 'nemotron-cc')
        WHEN key = 'excerpt_tokens' THEN method NOT IN ('raw', 'afcs', 'afcs-paper', 'entity')
        WHEN key = 'realizations' THEN method NOT IN ('raw', 'entigraph', 'sog')
        WHEN key = 'passage_threshold' THEN method = 'afcs'
        WHEN key = 'tries' THEN method <> 'raw'
        ELSE method IN ('afcs', 'afcs-paper', 'entity')
    END
);

ALTER TABLE afcs.samples
    ADD COLUMN part SMALLINT[] DEFAULT '{}' NOT NULL,
    ADD COLUMN failed BOOLEAN DEFAULT false NOT NULL;
UPDATE afcs.samples SET part = columns, columns = '{}' WHERE style IS NOT NULL AND columns <> '{}';
UPDATE afcs.samples SET failed = true WHERE text = '';
DROP INDEX afcs.samples_empty;
CREATE INDEX samples_failed ON afcs.samples (document_id) WHERE failed;

CREATE OR REPLACE VIEW failures AS
SELECT s.document_id, d.title, e.recipe, 'extract' AS stage, s.text, e.error
FROM afcs.extractions e
JOIN afcs.segments s ON s.id = e.segment_id
LEFT JOIN afcs.documents d ON d.id = s.document_id
WHERE e.error IS NOT NULL AND s.unit_id IS NOT NULL
UNION ALL
SELECT s.document_id, d.title, f.recipe, 'verify', f.statement, v.reason
FROM afcs.verdicts v
JOIN afcs.facts f ON f.id = v.fact_id
JOIN afcs.segments s ON s.id = f.segment_id AND afcs.short(s.context) = v.context
LEFT JOIN afcs.documents d ON d.id = s.document_id
WHERE v.failed AND s.unit_id IS NOT NULL AND NOT f.superseded AND NOT f.rejected
UNION ALL
SELECT s.document_id, f.title, s.recipe, 'generate', f.statement, min(s.dropped)
FROM afcs.samples s
CROSS JOIN unnest(s.written_from) wanted (id)
JOIN facts f ON f.id = wanted.id
WHERE s.failed AND NOT s.superseded AND f.status = 'supported'
  -- Release 0.1.0 tried again by itself, and its samples of facts have no style.
  AND (s.style IS NOT NULL OR NOT EXISTS (
      SELECT FROM afcs.sample_facts sf JOIN afcs.samples other ON other.id = sf.sample_id
      WHERE sf.fact_id = f.id AND other.recipe = s.recipe
  ))
GROUP BY s.document_id, f.id, f.title, s.recipe, f.statement
UNION ALL
SELECT s.document_id, d.title, s.recipe, 'generate', opening.text, s.dropped
FROM afcs.samples s
JOIN afcs.segments opening ON opening.id = s.segment_ids[1]
LEFT JOIN afcs.documents d ON d.id = s.document_id
WHERE s.failed AND s.written_from = '{}' AND NOT s.superseded
  AND NOT EXISTS (SELECT FROM afcs.segments WHERE id = ANY(s.segment_ids) AND unit_id IS NULL);
