-- Tallies and totals get the measure `missed`, as afcs_store/db/core/tallies.py counts it.
WITH sources AS (
    SELECT recipe, coalesce(own ->> 'facts_from', recipe) AS fact_source
    FROM (VALUES ('afcs'), ('afcs-paper'), ('entity')) built_in (recipe)
    FULL JOIN afcs.declarations d USING (recipe), coalesce(d.settings, '{}') own
    WHERE own ->> 'facts_from' IS NOT NULL
       OR coalesce(own ->> 'like', recipe) IN ('afcs', 'afcs-paper', 'entity')
), kinds AS (
    SELECT d.id AS document_id, sources.recipe, u.section_type, f.value_type,
           CASE WHEN f.id IS NOT NULL THEN afcs.status(f.rejected, v.status)
                WHEN e.segment_id IS NOT NULL THEN 'no_fact' ELSE 'unread' END AS reason,
           count(*) AS amount
    FROM afcs.documents d
    JOIN sources ON sources.recipe = ANY(d.recipes)
    JOIN afcs.units u ON u.document_id = d.id
    JOIN afcs.segments s ON s.unit_id = u.id
    LEFT JOIN afcs.facts f ON f.segment_id = s.id AND f.recipe = fact_source AND NOT f.superseded
    LEFT JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(s.context)
    LEFT JOIN (SELECT DISTINCT segment_id, recipe FROM afcs.extractions) e
        ON e.segment_id = s.id AND e.recipe = fact_source
    GROUP BY 1, 2, 3, 4, 5
), missed AS (
    SELECT document_id, recipe, by, name, sum(amount)::bigint AS amount
    FROM (
        SELECT *, sum(amount) FILTER (WHERE reason = 'supported')
                      OVER (PARTITION BY document_id, recipe) AS supported
        FROM kinds
    ) k, LATERAL (VALUES
        ('section_type', section_type), ('value_type', value_type), ('reason', reason),
        ('density', CASE WHEN supported >= 100 THEN '100+' WHEN supported >= 20 THEN '20-99'
                         ELSE '1-19' END)
    ) groups (by, name)
    WHERE reason NOT IN ('supported', 'rejected') AND name IS NOT NULL
    GROUP BY 1, 2, 3, 4
), tallied AS (
    INSERT INTO afcs.tallies AS t (document_id, recipe, counts)
    SELECT document_id, recipe, jsonb_object_agg(concat('missed/', by, '/', name), amount)
    FROM missed GROUP BY 1, 2
    ON CONFLICT (document_id, recipe) DO UPDATE SET counts = t.counts || excluded.counts
)
INSERT INTO afcs.totals (slot, recipe, measure, by, name, count)
SELECT (SELECT afcs.free_slot()), recipe, 'missed', by, name, sum(amount)
FROM missed GROUP BY recipe, by, name;
