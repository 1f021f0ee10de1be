-- afcs_store/db/releases.py describes these tables.

CREATE TABLE afcs.releases (
    id TEXT NOT NULL,
    since TEXT,
    folder TEXT NOT NULL,
    exported_at TIMESTAMP WITH TIME ZONE,
    manifest JSONB NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(since) REFERENCES afcs.releases (id)
);

CREATE TABLE afcs.release_samples (
    release_id TEXT NOT NULL,
    role TEXT NOT NULL,
    first_id BIGINT NOT NULL,
    sample_ids BIGINT[] NOT NULL,
    PRIMARY KEY (release_id, role, first_id),
    FOREIGN KEY(release_id) REFERENCES afcs.releases (id) ON DELETE CASCADE
);

CREATE VIEW releases AS
SELECT id, exported_at, folder, since, manifest ->> 'format' AS format,
       (manifest -> 'samples')::bigint AS samples, (manifest -> 'tokens')::bigint AS tokens,
       (manifest -> 'coverage')::float8 AS coverage, manifest
FROM afcs.releases
WHERE exported_at IS NOT NULL;

CREATE VIEW release_samples AS
SELECT s.release_id, unnest(s.sample_ids) AS sample_id
FROM afcs.release_samples s
JOIN afcs.releases r ON r.id = s.release_id
WHERE s.role = 'held' AND r.exported_at IS NOT NULL;
