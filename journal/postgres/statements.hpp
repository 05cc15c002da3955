#pragma once

// The SQL of the shared log. docs/journal-format.md explains the tables and the protocol. In each
// statement that has parameters, $1 is the journal's name, unless its comment says otherwise.

#include <string>
#include <string_view>

namespace recount::journal::sql {

// Takes the application's name and the lock timeout in milliseconds. Every statement is meant to
// walk an index. Without the `enable_` settings, a plan that was made for a small table would go on
// scanning or sorting all of it.
inline constexpr std::string_view set_up_session = R"(
  SET synchronous_commit = on;
  SET default_transaction_isolation = 'read committed';
  SET client_min_messages = warning;
  SET enable_seqscan = off;
  SET enable_bitmapscan = off;
  SET enable_sort = off;
  SET jit = off;
  SET plan_cache_mode = force_generic_plan;
  SET idle_in_transaction_session_timeout = '10s';
  SET application_name = '{}';
  SET lock_timeout = {})";

// Starts the transaction in which a journal is created. Such transactions run one at a time. The
// role needs the right to create a schema or tables only if they are missing.
inline const std::string begin_creating = R"(
  BEGIN;
  SET LOCAL lock_timeout = 0;
  SELECT pg_advisory_xact_lock(32199637991583348);
  DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'recount') THEN
      CREATE SCHEMA recount;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'recount' AND tablename = 'journals') THEN
      CREATE TABLE recount.journals (
        id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE NOT NULL,
        identity text NOT NULL, format int NOT NULL, epoch bigint NOT NULL DEFAULT 0, holder text,
        leader text, address text, lease_ms bigint, beat bigint NOT NULL DEFAULT 0,
        beat_at timestamptz, confirmed bigint NOT NULL DEFAULT 0, trimmed bigint NOT NULL DEFAULT 0,
        seed bytea);
      CREATE TABLE recount.entries (
        pos bigint, head bigint NOT NULL, sum bigint NOT NULL, hash bigint NOT NULL, journal int,
        body bytea NOT NULL, PRIMARY KEY (journal, pos));
      CREATE TABLE recount.seeds (
        journal int, epoch bigint, serial bigint, part bigint, record bigint NOT NULL,
        temporary boolean NOT NULL, body bytea NOT NULL, PRIMARY KEY (journal, epoch, serial, part));
      CREATE UNLOGGED TABLE recount.members (
        journal text, name text, warm boolean NOT NULL, wants_snapshot boolean NOT NULL,
        expires timestamptz NOT NULL, PRIMARY KEY (journal, name));
      ALTER TABLE recount.entries ALTER body SET STORAGE EXTERNAL;
      ALTER TABLE recount.seeds ALTER body SET STORAGE EXTERNAL;
    END IF;
  END $$)";

inline const std::string is_journal_or_partition = R"(
  (name = $1 OR starts_with(name, $1 || '/') AND substr(name, length($1) + 2) ~ '^[0-9]+$'))";

// Takes the identity, the format and the number of partitions.
inline const std::string create = R"(
  WITH created AS (
    INSERT INTO recount.journals (name, identity, format)
    SELECT $1 || suffix, $2 || suffix, $3
    FROM (SELECT '/' || generate_series(0, $4 - 1) UNION ALL SELECT '' WHERE $4 = 0) AS wanted (suffix)
    WHERE NOT EXISTS (SELECT FROM recount.journals WHERE)" +
                                  is_journal_or_partition + R"()
    RETURNING id)
  INSERT INTO recount.entries SELECT 0, 0, 0, 0, id, '' FROM created)";

// Another replica's creation may be visible before it is replicated. This write makes the
// transaction wait for the standbys.
inline const std::string touch_unconfirmed =
    "UPDATE recount.journals SET confirmed = 0 WHERE confirmed = 0 AND format <> 0 AND" +
    is_journal_or_partition;

// The row is deleted first, because that stops the appends of whoever is still filling it.
inline const std::string delete_unfinished =
    "DELETE FROM recount.journals WHERE name = $1 AND format = 0 RETURNING id";
// $1 is the journal's id.
inline const std::string delete_contents = R"(
  WITH seeds AS (DELETE FROM recount.seeds WHERE journal = $1)
  DELETE FROM recount.entries WHERE journal = $1)";

// The columns are those of JournalRow.
inline const std::string select_rows = R"(
  SELECT name, identity, format, epoch, holder, leader, address, lease_ms, beat,
         greatest(0, extract(epoch FROM clock_timestamp() - beat_at) * 1000)::bigint,
         confirmed, trimmed, seed, last.pos, last.head
  FROM recount.journals LEFT JOIN LATERAL (
    SELECT pos, head FROM recount.entries WHERE journal = id ORDER BY pos DESC LIMIT 1) AS last ON true
  WHERE )";
inline constexpr int row_columns = 15;

inline const std::string list = select_rows + is_journal_or_partition;

inline const std::string journal_id = " (SELECT id FROM recount.journals WHERE name = $1) ";

// Takes the first position and the most entries. One result has the journal's row, and each of the
// others has an entry. They are in no order. A page ends after about 8 MB.
inline const std::string read = "SELECT * FROM (" + select_rows +
                                R"(name = $1) AS journal FULL JOIN (
    SELECT pos, head, sum, hash, CASE WHEN pos > $2 THEN body END FROM (
      SELECT *, sum(octet_length(body)) FILTER (WHERE pos > $2)
                OVER (ORDER BY pos ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_bytes
      FROM recount.entries WHERE journal =)" +
                                journal_id + R"(AND pos >= $2 ORDER BY pos LIMIT $3) AS page
    WHERE coalesce(earlier_bytes, 0) < 8000000) AS entries ON false)";

inline const std::string read_part = "SELECT body FROM recount.seeds WHERE journal =" + journal_id +
                                     "AND epoch = $2 AND serial = $3 AND part = $4";

// Says why the server would not keep a commit, or gives NULL. $2 is whether the host trusts it. A
// pooler may run the statement in a session that has not been set up.
inline const std::string unsafe_setting = R"(
  CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')
         THEN 'synchronous_commit is not on'
       WHEN $2 = 1 THEN NULL
       WHEN current_setting('fsync') <> 'on' THEN 'fsync is off'
       WHEN trim(current_setting('synchronous_standby_names')) = ''
         THEN 'synchronous_standby_names is empty' END )";

inline const std::string check_server = "SELECT" + unsafe_setting + "WHERE $1::text IS NOT NULL";

// Runs an update of the journal's row only on a safe server. The result has `unsafe_setting`, and
// then what the update returns, or NULLs.
inline std::string on_safe_server(const std::string& update, const std::string& returning) {
  return "WITH changed AS (" + update + " AND" + unsafe_setting + "IS NULL RETURNING " + returning +
         ") SELECT" + unsafe_setting + ", changed.* FROM (SELECT) AS one LEFT JOIN changed ON true";
}

inline const std::string claim = on_safe_server(R"(
  UPDATE recount.journals
  SET epoch = epoch + 1, holder = $6, leader = $7, address = $8, lease_ms = $9, beat = 0,
      beat_at = clock_timestamp()
  WHERE name = $1 AND epoch = $3 AND coalesce(holder, '') = $4 AND beat = $5 AND identity = $10)",
                                                "id");

// A renewal that was given up may still arrive after a later one, so nothing is set back.
inline const std::string renew = on_safe_server(R"(
  UPDATE recount.journals
  SET beat = greatest(beat, $4), beat_at = clock_timestamp(), confirmed = greatest(confirmed, $5)
  WHERE name = $1 AND holder = $3)",
                                                R"(
  id, (SELECT sum FROM recount.entries WHERE journal = id AND pos = $5) AS last_sum,
  (SELECT sum FROM recount.entries WHERE journal = id AND pos = $5 + 1) AS next_sum)");

inline const std::string release = R"(
  UPDATE recount.journals
  SET holder = NULL, confirmed = greatest(confirmed, $3), format = greatest(format, $4)
  WHERE name = $1 AND holder = $2)";

// FOR SHARE makes a claim wait for an append that has begun, and makes an append that has waited
// for a claim test the holder again.
inline const std::string append = R"(
  INSERT INTO recount.entries SELECT $4, $5, $6, $7, id, $8 FROM recount.journals
  WHERE name = $1 AND holder = $3 AND)" +
                                  unsafe_setting + R"(IS NULL
    AND EXISTS (SELECT FROM recount.entries WHERE journal = id AND pos = $4 - 1 AND sum = $9)
  FOR SHARE)";

// A repeated part is written again, so that the commit waits for the standbys.
inline const std::string put_part = R"(
  INSERT INTO recount.seeds SELECT id, $3, $4, $5, $6, $7 = 1, $8 FROM recount.journals
  WHERE name = $1 AND holder = $2
  ON CONFLICT (journal, epoch, serial, part) DO UPDATE SET body = excluded.body)";

inline const std::string trim = R"(
  UPDATE recount.journals
  SET seed = CASE WHEN trimmed <= $3 THEN $4 ELSE seed END, trimmed = greatest(trimmed, $3)
  WHERE name = $1 AND holder = $2)";

// Takes the fields of UnusedSeeds, and deletes at most about 32 MB from each table.
inline const std::string delete_unused = R"(
  WITH this AS (SELECT id, trimmed FROM recount.journals WHERE name = $1),
  oldest AS (
    SELECT pos, sum(octet_length(body)) OVER (ORDER BY pos) - octet_length(body) AS earlier_bytes
    FROM recount.entries WHERE journal = (SELECT id FROM this) AND pos < (SELECT trimmed FROM this)
    ORDER BY pos LIMIT 10000),
  entries AS (
    DELETE FROM recount.entries WHERE journal = (SELECT id FROM this)
      AND pos <= (SELECT max(pos) FROM oldest WHERE earlier_bytes < 32000000)
    RETURNING 1),
  seeds AS (
    DELETE FROM recount.seeds WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM recount.seeds WHERE journal = (SELECT id FROM this)
        AND (record < $2 OR temporary AND record < $3 OR epoch < $4 AND record > $5
             OR (epoch, serial) < ($6, $7))
      LIMIT 32))
    RETURNING 1),
  result AS (SELECT EXISTS (SELECT FROM entries) OR EXISTS (SELECT FROM seeds) AS has_deleted),
  proof AS (
    UPDATE recount.journals SET trimmed = trimmed
    WHERE name = $1 AND NOT (SELECT has_deleted FROM result))
  SELECT has_deleted FROM result)";

inline const std::string announce = R"(
  WITH own AS (
    INSERT INTO recount.members
    VALUES ($1, $2, $3 = 1, $4 = 1, clock_timestamp() + $5 * interval '1 millisecond')
    ON CONFLICT (journal, name) DO UPDATE
    SET warm = excluded.warm, wants_snapshot = excluded.wants_snapshot, expires = excluded.expires),
  gone AS (
    DELETE FROM recount.members
    WHERE journal = $1 AND name <> $2 AND expires < now() - interval '1 hour')
  SELECT name, warm, wants_snapshot FROM recount.members
  WHERE journal = $1 AND name <> $2 AND expires > clock_timestamp() ORDER BY name)";

// Ends the sessions of this journal that have held a row for longer than the lock timeout. Such a
// session has received only a part of a statement, or is waiting for standbys that are away. The
// first column says whether any was waiting for those.
inline const std::string end_blocking_sessions = R"(
  SELECT bool_or(wait_event = 'SyncRep'), count(pg_terminate_backend(pid)) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = session_user AND backend_xid IS NOT NULL
    AND application_name = current_setting('application_name')
    AND xact_start < now() - current_setting('lock_timeout')::interval)";

}  // namespace recount::journal::sql
