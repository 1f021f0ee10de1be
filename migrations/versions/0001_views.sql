-- The public views. Joins that only add columns are LEFT joins, which Postgres drops from a query
-- that does not use those columns.

CREATE VIEW documents AS
SELECT id, source, source_id, title, language, url, revision_id, revised_at, license, recipes, text
FROM afcs.documents
WHERE NOT removed;

CREATE VIEW units AS
SELECT u.id, u.document_id, u.section_type, u.section_path, u.char_start, u.char_end,
       substr(d.text, u.char_start + 1, u.char_end - u.char_start) AS text
FROM afcs.units u
LEFT JOIN afcs.documents d ON d.id = u.document_id;

CREATE VIEW facts AS
SELECT f.id, s.document_id, s.unit_id, d.title, f.recipe, u.section_type, u.section_path,
       f.subject, f.predicate, f.value, f.value_type, f.statement,
       substr(s.text, f.start + 1, f."end" - f.start) AS evidence,
       u.char_start + s.start + f.start AS char_start,
       u.char_start + s.start + f."end" AS char_end,
       CASE WHEN f.rejected THEN 'rejected' ELSE coalesce(v.status, 'pending') END AS status,
       v.score, v.reason, p.model
FROM afcs.facts f
JOIN afcs.segments s ON s.id = f.segment_id
LEFT JOIN afcs.units u ON u.id = s.unit_id
LEFT JOIN afcs.documents d ON d.id = s.document_id
LEFT JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(s.context)
LEFT JOIN afcs.pins p ON p.id = f.pin_id
WHERE s.unit_id IS NOT NULL AND NOT f.superseded;

CREATE VIEW samples AS
SELECT s.id, s.document_id, d.title, s.recipe, s.format, s.text, s.question, s.answer, s.tokens,
       s.filled, s.style, p.model
FROM afcs.samples s
LEFT JOIN afcs.documents d ON d.id = s.document_id
LEFT JOIN afcs.pins p ON p.id = s.pin_id
WHERE s.current;

CREATE VIEW rejected_samples AS
SELECT s.id, s.document_id, d.title, s.recipe, s.format, s.text, s.question, s.answer, s.tokens,
       s.filled, s.style, p.model
FROM afcs.samples s
LEFT JOIN afcs.documents d ON d.id = s.document_id
LEFT JOIN afcs.pins p ON p.id = s.pin_id
WHERE s.rejected;

CREATE VIEW sample_facts AS
SELECT sample_id, fact_id FROM afcs.sample_facts;

CREATE VIEW coverage AS
SELECT document_id, recipe, section_type,
       (counts -> ('supported/section_type/' || section_type))::bigint AS facts,
       coalesce((counts -> ('covered/section_type/' || section_type))::bigint, 0) AS covered
FROM afcs.tallies
CROSS JOIN unnest(ARRAY['prose', 'numeric', 'list', 'table', 'infobox']) section_type
WHERE counts ? ('supported/section_type/' || section_type);

CREATE VIEW statuses AS
SELECT document_id, recipe, status, (counts -> ('facts/status/' || status))::bigint AS facts
FROM afcs.tallies
CROSS JOIN unnest(ARRAY['pending', 'supported', 'unsupported', 'not_found', 'rejected']) status
WHERE counts ? ('facts/status/' || status);

CREATE VIEW plans AS
SELECT p.document_id, d.title, p.recipe, u.id AS unit_id, u.section_type, u.section_path,
       p.key_columns, p.label, p.statement, p.question, p.fallback
FROM afcs.plans p
JOIN LATERAL (
    SELECT s.unit_id FROM afcs.segments s
    WHERE s.document_id = p.document_id AND s.context = p.context AND s.unit_id IS NOT NULL
    ORDER BY s.id LIMIT 1
) place ON true
LEFT JOIN afcs.units u ON u.id = place.unit_id
LEFT JOIN afcs.documents d ON d.id = p.document_id;

-- For each edit, the facts that were supported on one side of it only. A retired fact and an added
-- one share a row where subject and predicate match.
CREATE VIEW changes AS
SELECT e.id AS edit_id, e.edited_at, e.document_id, d.title, e.old_revision_id, e.revision_id, c.*
FROM afcs.edits e
LEFT JOIN afcs.documents d ON d.id = e.document_id
CROSS JOIN LATERAL (
    WITH differing AS (
        SELECT f.recipe, f.subject, f.predicate, f.value, min(f.id) AS id,
               min(f.statement) AS statement, bool_or(side.is_new) AS is_new
        FROM afcs.edited_segments s
        CROSS JOIN LATERAL (VALUES (false, s.old_context), (true, s.new_context))
            side (is_new, context)
        JOIN afcs.facts f ON f.segment_id = s.segment_id AND NOT f.superseded AND NOT f.rejected
        JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(side.context)
        WHERE s.edit_id = e.id AND v.status = 'supported'
        GROUP BY f.recipe, f.subject, f.predicate, f.value
        HAVING bool_or(side.is_new) = bool_and(side.is_new)
    ), numbered AS (
        SELECT *, row_number() OVER (PARTITION BY recipe, subject, predicate, is_new ORDER BY id)
        FROM differing
    )
    SELECT recipe,
           CASE WHEN was.id IS NULL THEN 'added' WHEN now.id IS NULL THEN 'retired'
                ELSE 'changed' END AS change,
           subject, predicate, was.value AS old_value, now.value AS new_value,
           was.statement AS old_statement, now.statement AS new_statement,
           was.id AS old_fact_id, now.id AS new_fact_id
    FROM (SELECT * FROM numbered WHERE NOT is_new) was
    FULL JOIN (SELECT * FROM numbered WHERE is_new) now
        USING (recipe, subject, predicate, row_number)
) c;

CREATE VIEW usage AS
SELECT recipe, stage, model, sum(calls)::bigint AS calls,
       sum(prompt_tokens)::bigint AS prompt_tokens, sum(output_tokens)::bigint AS output_tokens
FROM afcs.usage
GROUP BY recipe, stage, model;

CREATE VIEW totals AS
SELECT recipe, measure, by, name, sum(count)::bigint AS count
FROM afcs.totals
GROUP BY recipe, measure, by, name
HAVING sum(count) <> 0;

CREATE VIEW drops AS
SELECT recipe, by AS stage, name AS reason, count FROM totals WHERE measure = 'drops';

CREATE VIEW workers AS
SELECT id, host, pid, model, started_at, tasks, in_flight, calls, output_tokens, jobs_per_second,
       tokens_per_second
FROM afcs.workers
WHERE alive_until > statement_timestamp();

-- The divisor is the worker's life, faded like its jobs, so that a new worker's rate is not low.
CREATE VIEW rates AS
SELECT p.stage,
       sum(p.jobs * afcs.faded(p.noted_at) / greatest(120 * (1 - afcs.faded(w.started_at)), 1))
           AS jobs_per_second
FROM afcs.paces p
JOIN workers w ON w.id = p.worker
GROUP BY p.stage;

CREATE VIEW tasks AS
SELECT id, document_id, recipe, stage, state, attempts, error FROM afcs.tasks;

-- What the model gave no usable reply for. The rest of the document goes on without it.
CREATE VIEW failures AS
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
WHERE s.text = '' AND NOT s.superseded AND f.status = 'supported'
  AND NOT EXISTS (
      SELECT FROM afcs.sample_facts sf JOIN afcs.samples other ON other.id = sf.sample_id
      WHERE sf.fact_id = f.id AND other.recipe = s.recipe
  )
GROUP BY s.document_id, f.id, f.title, s.recipe, f.statement
UNION ALL
SELECT s.document_id, d.title, s.recipe, 'generate', opening.text, s.dropped
FROM afcs.samples s
JOIN afcs.segments opening ON opening.id = s.segment_ids[1]
LEFT JOIN afcs.documents d ON d.id = s.document_id
WHERE s.text = '' AND s.style IS NOT NULL AND NOT s.superseded
  AND NOT EXISTS (SELECT FROM afcs.segments WHERE id = ANY(s.segment_ids) AND unit_id IS NULL);

CREATE VIEW pins AS
SELECT recipe, model, verifier, prompts, options, pinned_at FROM afcs.pins WHERE current;

CREATE VIEW calls AS
SELECT id, document_id, recipe, stage, model, prompt, messages, reply, cut_off FROM afcs.calls;
