-- A verdict outlives its fact or sample, so it has no foreign key to either.
CREATE TABLE afcs.audits (
    document_id BIGINT NOT NULL,
    recipe TEXT NOT NULL,
    judge TEXT NOT NULL,
    item BIGINT NOT NULL,
    audited_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    kind TEXT NOT NULL,
    verdict TEXT NOT NULL,
    fact_id BIGINT,
    sample_id BIGINT,
    section_type TEXT,
    format TEXT,
    text TEXT NOT NULL,
    PRIMARY KEY (document_id, recipe, judge, item),
    FOREIGN KEY(document_id) REFERENCES afcs.documents (id) ON DELETE CASCADE
);

CREATE VIEW audits AS
SELECT a.document_id, d.title, a.recipe, a.kind, a.verdict, a.text, a.fact_id, a.sample_id,
       a.section_type, a.format, a.judge, a.audited_at
FROM afcs.audits a
JOIN afcs.documents d ON d.id = a.document_id
WHERE NOT d.removed;
