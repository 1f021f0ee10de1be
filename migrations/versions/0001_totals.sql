-- What keeps the totals. afcs_store/db/totals.py describes them.

-- The first slot that no other transaction has. The lock ends with the transaction, so it works
-- through PgBouncer. Its first key spells "afcs".
--
-- The low half of a slot's number is the time, and its rows are renumbered every ten seconds.
-- Otherwise, while a backup keeps old versions alive, each addition would walk through all of them.
CREATE FUNCTION afcs.free_slot() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    place integer := 0;
    own bigint;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1634100083, place) LOOP
        place := place + 1;
    END LOOP;
    own := (place::bigint << 32) + extract(epoch FROM now())::bigint / 10;
    IF (SELECT min(slot) FROM afcs.totals WHERE slot >= own) IS DISTINCT FROM own THEN
        UPDATE afcs.totals SET slot = own WHERE slot >> 32 = place;
    END IF;
    RETURN own;
END $$;

-- Its argument is 1 for rows that came, and -1 for rows that went.
CREATE FUNCTION afcs.count_tasks() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own bigint := (SELECT afcs.free_slot() FROM changed LIMIT 1);
BEGIN
    INSERT INTO afcs.totals AS t (slot, recipe, measure, by, name, count)
    SELECT own, recipe, measure, stage, name, sum(amount) * TG_ARGV[0]::integer
    FROM changed CROSS JOIN LATERAL (VALUES
        ('tasks', state, 1), ('jobs', 'left', CASE WHEN state = 'failed' THEN 0 ELSE jobs END)
    ) counted (measure, name, amount)
    GROUP BY recipe, measure, stage, name
    ON CONFLICT (slot, recipe, measure, by, name) DO UPDATE SET count = t.count + excluded.count;
    RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON afcs.tasks REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION afcs.count_tasks('1');
CREATE TRIGGER count_updated_to AFTER UPDATE ON afcs.tasks REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION afcs.count_tasks('1');
CREATE TRIGGER count_updated_from AFTER UPDATE ON afcs.tasks REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION afcs.count_tasks('-1');
CREATE TRIGGER count_deleted AFTER DELETE ON afcs.tasks REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION afcs.count_tasks('-1');

-- What a job done at that moment still counts for: 1/e after 120 seconds. A fading sum gives a rate
-- with no history kept. The cap is there because Postgres takes an underflow for an error.
CREATE FUNCTION afcs.faded(since timestamptz) RETURNS float8 STABLE
RETURN exp(-least(extract(epoch FROM statement_timestamp() - since)::float8 / 120, 50));
