-- What each public view and column means. Every migration ends by storing these as comments, which
-- psql shows with \d+ and `make docs` writes to docs/views.md, in this order.
--
-- A row with no columns describes the view. One for the view '*' describes those columns wherever
-- no other row does.

DO $do$ DECLARE target text; meaning text; BEGIN
FOR target, meaning IN

WITH described (view, columns, meaning) AS (VALUES
('*', 'id', 'Its id'),
('*', 'document_id', 'The document'),
('*', 'title', 'The document''s title'),
('*', 'unit_id', 'The unit'),
('*', 'sample_id', 'The sample'),
('*', 'fact_id', 'The fact'),
('*', 'recipe', 'The recipe'),
('*', 'model', 'The model that did the work'),
('*', 'stage', 'The stage, such as `extract`, `verify` or `generate`'),
('*', 'section_type', '`prose`, `numeric` (prose dense with numbers), `list`, `table` or `infobox`'),
('*', 'section_path', 'The headings above it'),
('*', 'subject predicate value', 'The parts of the fact'),
('*', 'format', '`summary`, `rewrite`, `continuation` or `qa`; `source` for the recipe `raw`'),
('*', 'style', 'Its kind within its recipe, such as `reverse`, or the prompt that wrote it'),
('*', 'question answer', 'Of a `qa` sample'),
('*', 'tokens', 'The engine''s count, plus an estimate for the part that code wrote'),
('*', 'filled', 'Whether code made it, by filling in a pattern or joining statements'),
('*', 'calls prompt_tokens output_tokens', 'What was spent'),
('*', 'count', 'How many'),

('documents', '', 'A page at its current revision.'),
('documents', 'id', 'Other views call it `document_id`'),
('documents', 'source source_id', 'What identifies it: a wiki such as `enwiki` and a page id, or `local` and your id'),
('documents', 'title language url license', 'From the source'),
('documents', 'revision_id revised_at', 'Of the stored revision, where the source has them'),
('documents', 'recipes', 'The recipes that run on it'),
('documents', 'text', 'Canonical Markdown'),
('documents', 'wikidata_id categories', 'Where the source has them'),
('documents', 'metadata', 'The other fields of your record or front matter, and what `afcs annotate` has added'),

('removed_documents', '', 'A document that `afcs remove` or `--mirror` took out.'),
('removed_documents', 'source source_id title language url revision_id revised_at license recipes wikidata_id categories metadata', 'As it was in `documents`'),
('removed_documents', 'removed_by', '`user` or `mirror`'),

('units', '', 'A paragraph, list, table or infobox.'),
('units', 'char_start char_end text', 'Its slice of the document'),

('facts', '', 'The smallest assertion that a span of a document supports.'),
('facts', 'value_type', '`date`, `number`, `name` or `text`'),
('facts', 'statement', 'The fact as a sentence'),
('facts', 'evidence char_start char_end', 'The slice of the document that supports it'),
('facts', 'status', '`pending`, `supported`, `unsupported`, `not_found`, or `rejected` by a user. Only supported facts go into samples'),
('facts', 'score', 'The verifier''s probability of support'),
('facts', 'reason', 'The check that it failed, if any'),
('facts', 'value_number value_number_max', 'The value as a number, and the upper end of a range. Null if it is none, or is ambiguous'),
('facts', 'value_unit', 'The number''s unit or currency'),
('facts', 'value_date value_date_end', 'The first day of the value''s period, and the end of a span'),
('facts', 'date_precision', '`day`, `month`, `year`, `decade` or `century`'),
('facts', 'is_approximate', 'Whether the number or date is given as a rough one'),
('facts', 'subject_entity value_entity', 'The title of the page that it names: the document itself, or one that it links to, with redirects followed'),
('facts', 'row_index column_index', 'Its cell in a table or infobox, from 0. The header is no row'),
('facts', 'revision_id', 'The revision that first brought its sentence or row to the store'),

('entities', '', 'The title of a document or of a redirect. A page that is only linked to has no row.'),
('entities', 'title', 'As in `facts.subject_entity` and `facts.value_entity`'),
('entities', 'wikidata_id document_id', 'Of the page, or of the one that it redirects to, if the store has that'),
('entities', 'source', 'The wiki'),
('entities', 'redirect_to', 'Where a redirect leads'),

('samples', '', 'Training text.'),
('samples', 'text', 'The whole training text'),

('sample_documents', '', 'A document that a sample was written from. Only a sample of `sog` has several.'),
('sample_facts', '', 'A fact that a sample was checked to state. A fact that the document says twice has a row for each mention.'),

('rejected_samples', '', 'A sample that a user has rejected.'),
('rejected_samples', 'text', 'The whole training text'),

('plans', '', 'How a column, an infobox field or a list''s items are worded.'),
('plans', 'key_columns', 'The columns that identify a row, from 0'),
('plans', 'label', 'The column''s header or the field''s label'),
('plans', 'statement question', 'Patterns, with `{value}`, and `{0}`, `{1}` for what identifies the row'),
('plans', 'fallback', 'Why it has plain wording from the headers instead'),

('conflicts', '', 'Two supported facts about one thing whose numbers or dates cannot both hold. `afcs conflicts` finds them.'),
('conflicts', 'entity', 'What both are about'),
('conflicts', 'fact_id document_id title statement value', 'Of the older fact'),
('conflicts', 'other_fact_id other_document_id other_title other_statement other_value', 'Of the newer fact'),
('conflicts', 'verifier', 'The model that confirmed it'),

('fact_history', '', 'A fact during one stretch of time, with the title and the status that it had then. Text that is gone has no section.'),
('fact_history', 'during', 'By the store''s clock. It has no start if release 0.1.0 added the document, and no end while it lasts'),
('fact_history', 'value_type statement evidence status score reason value_number value_number_max value_unit value_date value_date_end date_precision is_approximate subject_entity value_entity revision_id', 'As in `facts`'),

('former_titles', '', 'A title that a document had before it was renamed or removed.'),
('former_titles', 'until', 'When it was renamed'),

('changes', '', 'A supported fact that an edit added, retired or changed, or something that it renamed.'),
('changes', 'edit_id edited_at', 'The edit, and when the store took it'),
('changes', 'old_revision_id revision_id', 'The document''s revision, before and after'),
('changes', 'change', '`added`, `retired`, `changed` or `renamed`'),
('changes', 'subject predicate', 'The same on both sides. A rename has the title, and `title`, `heading`, `caption` or `header`'),
('changes', 'old_value old_statement old_fact_id', 'Null for an added fact. A rename has only the value, and no recipe'),
('changes', 'new_value new_statement new_fact_id', 'Null for a retired fact'),

('coverage', '', 'How much of one kind of section the samples of a document state.'),
('coverage', 'facts', 'The number of supported facts'),
('coverage', 'covered', 'How many of those a sample states'),

('audits', '', 'A judge''s latest verdict on one item, from `afcs audit`. It stays when the item is edited or rejected.'),
('audits', 'kind', '`source_fact`, `fact`, `refused_fact` (one that the verifier refused) or `sample`'),
('audits', 'verdict', 'For a source fact, `covered` or `missed`. Else `good`, `senseless` or `untrue`, or `miscut` for a fact and `stiff` for a sample'),
('audits', 'text', 'What the judge read'),
('audits', 'sample_id', 'The sample, or one that covers the source fact'),
('audits', 'judge audited_at', 'The judge model, and when it was asked'),

('statuses', '', 'A count of the facts of one document that have a status.'),
('statuses', 'status facts', 'The status, and how many facts have it'),

('totals', '', 'A running count over the whole store, which is quick to read at any size.'),
('totals', 'measure', 'What is counted, such as `documents`, `facts`, `supported`, `covered`, `samples`, `tokens` or `tasks`'),
('totals', 'by name', 'How it is broken down, as in `status` and `supported`, or `format` and `qa`. Work is broken down by stage'),

('drops', '', 'A count of what a model wrote and afcs did not keep.'),
('drops', 'reason', 'The check that it failed'),

('failures', '', 'A segment or fact that the model gave no usable reply for.'),
('failures', 'text', 'The segment, or the fact''s statement'),
('failures', 'error', 'What was wrong'),

('tasks', '', 'A document''s next stage, in the queue. Finished tasks are gone.'),
('tasks', 'state', '`pending`, `running` or `failed`'),
('tasks', 'priority', 'What `afcs prioritize` gives its document. Within a stage, the highest is claimed first'),
('tasks', 'attempts', 'How often it has been claimed'),
('tasks', 'error', 'Why its last attempt failed'),

('workers', '', 'A worker that is alive.'),
('workers', 'host pid started_at', 'Its process'),
('workers', 'tasks in_flight', 'The tasks that it holds, and the calls that it waits for'),
('workers', 'jobs_per_second tokens_per_second', 'Its rates over the last minute'),

('rates', '', 'How fast the workers that are alive get through a stage.'),
('rates', 'jobs_per_second', 'Over the last few minutes'),

('usage', '', 'What all committed work has cost, retired results included.'),

('pins', '', 'What a recipe''s new work must use.'),
('pins', 'model verifier', 'The models that write and that check'),
('pins', 'prompts', 'A hash of each prompt'),
('pins', 'options', 'The recipe''s settings'),
('pins', 'pinned_at', 'When they were pinned'),

('declarations', '', 'A recipe that a user has declared, as it was at its last ingest. Once it is pinned, the pin holds.'),
('declarations', 'settings', 'Its table in afcs.toml, with the text of each prompt'),

('embedder', '', 'The model that embeds facts. There is no row until embedding is turned on.'),
('embedder', 'model dimensions', 'Its name, and the length of its vectors'),

('calls', '', 'A call to the model that `--keep-calls` kept.'),
('calls', 'prompt', 'The template''s name'),
('calls', 'messages reply', 'What the model read and wrote'),
('calls', 'cut_off', 'Whether the reply ran into its token limit'),

('releases', '', 'An export.'),
('releases', 'exported_at folder', 'When and where it was written'),
('releases', 'since', 'The release that it adds to, if it is a delta'),
('releases', 'format', 'The format of its shards'),
('releases', 'samples tokens', 'Its size'),
('releases', 'coverage', 'The facts that it states, as a share of those and all that are known to be missed'),
('releases', 'manifest', 'All of its `manifest.json`'),

('contaminated', '', 'A sample that `--decontaminate` kept out of a release.'),
('contaminated', 'release_id', 'The release'),
('contaminated', 'text', 'The sample''s text, until it is pruned'),
('contaminated', 'benchmark question', 'The file and the question that it would give away'),

('release_samples', '', 'A sample in a release, current or not.'),
('release_samples', 'release_id', 'The release')
)

SELECT 'VIEW ' || c.oid::regclass, d.meaning
FROM described d
JOIN pg_class c ON c.relname = d.view AND c.relnamespace = 'public'::regnamespace
WHERE d.columns = ''
UNION ALL (
    SELECT 'COLUMN ' || c.oid::regclass || '.' || quote_ident(a.attname), d.meaning
    FROM described ours
    JOIN pg_class c ON c.relname = ours.view AND c.relnamespace = 'public'::regnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid
    JOIN described d ON d.view IN ('*', ours.view) AND a.attname = ANY (string_to_array(d.columns, ' '))
    WHERE ours.columns = ''
    ORDER BY d.view <> '*'
)

LOOP
    EXECUTE 'COMMENT ON ' || target || ' IS ' || quote_literal(meaning);
END LOOP;
END $do$;
