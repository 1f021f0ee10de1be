ALTER TABLE afcs.releases ADD COLUMN paths JSONB DEFAULT '{}' NOT NULL;

CREATE TABLE afcs.release_matches (
    release_id TEXT NOT NULL,
    sample_id BIGINT NOT NULL,
    benchmark TEXT NOT NULL,
    question TEXT NOT NULL,
    PRIMARY KEY (release_id, sample_id),
    FOREIGN KEY(release_id) REFERENCES afcs.releases (id) ON DELETE CASCADE
);

CREATE VIEW contaminated AS
SELECT m.release_id, m.sample_id, d.title, s.text, m.benchmark, m.question
FROM afcs.release_matches m
JOIN afcs.releases r ON r.id = m.release_id
LEFT JOIN afcs.samples s ON s.id = m.sample_id
LEFT JOIN afcs.documents d ON d.id = s.document_id
WHERE r.exported_at IS NOT NULL;
