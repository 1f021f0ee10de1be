CREATE TABLE afcs.conflicts (
    fact_id BIGINT NOT NULL,
    other_fact_id BIGINT NOT NULL,
    confirmed BOOLEAN,
    verifier TEXT,
    PRIMARY KEY (fact_id, other_fact_id),
    FOREIGN KEY(fact_id) REFERENCES afcs.facts (id) ON DELETE CASCADE,
    FOREIGN KEY(other_fact_id) REFERENCES afcs.facts (id) ON DELETE CASCADE
);
CREATE INDEX ix_afcs_conflicts_other_fact_id ON afcs.conflicts (other_fact_id);

CREATE TABLE afcs.conflict_searches (
    document_id BIGINT NOT NULL,
    writes INTEGER DEFAULT '1' NOT NULL,
    searched INTEGER DEFAULT '0' NOT NULL,
    PRIMARY KEY (document_id),
    FOREIGN KEY(document_id) REFERENCES afcs.documents (id) ON DELETE CASCADE
);

CREATE VIEW conflicts AS
SELECT coalesce(a.subject_entity, b.subject_entity, a.subject) AS entity, a.recipe,
       a.id AS fact_id, a.document_id, a.title, a.statement, a.value,
       b.id AS other_fact_id, b.document_id AS other_document_id, b.title AS other_title,
       b.statement AS other_statement, b.value AS other_value, c.verifier
FROM afcs.conflicts c
JOIN facts a ON a.id = c.fact_id
JOIN facts b ON b.id = c.other_fact_id
WHERE c.confirmed AND a.status = 'supported' AND b.status = 'supported';

-- Only release 0.1.0 wrote it, and no view is left that names it.
ALTER TABLE afcs.facts DROP COLUMN antecedent;
