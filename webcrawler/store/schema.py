"""The file format. `docs/state.md` describes the views; the tables are private."""

APPLICATION_ID = 0x57435257  # "WCRW"

# The user's requests of the newest crawl. `fetches.task` holds the same keys.
REQUESTS_TABLE = """
    CREATE TABLE requests (
        key TEXT PRIMARY KEY, request TEXT NOT NULL, body BLOB, was_sent INTEGER NOT NULL DEFAULT 0
    )
"""

# One script for each format version, which takes a file from the version before to that one.
# A released script never changes: add another.
MIGRATIONS = [
    """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE crawls (
        id INTEGER PRIMARY KEY,
        started TEXT NOT NULL,
        finished TEXT,
        summary TEXT
    );

    -- Every finished fetch. Position, depth and parent are set once the cursor has passed it.
    CREATE TABLE fetches (
        crawl INTEGER NOT NULL,
        kind TEXT NOT NULL,
        task TEXT NOT NULL,  -- The URL, marked if a cookie redirect came back to it.
        position INTEGER,
        url TEXT NOT NULL,
        status INTEGER,
        depth INTEGER,
        parent TEXT,
        title TEXT,
        content_type TEXT,
        redirect TEXT,
        error TEXT,
        skip TEXT,
        seconds REAL,
        headers TEXT NOT NULL,  -- This and the rest are JSON.
        fields TEXT NOT NULL,
        links TEXT NOT NULL,
        facts TEXT NOT NULL
    );
    CREATE UNIQUE INDEX fetches_by_task ON fetches (crawl, kind, task);
    CREATE INDEX fetches_by_position ON fetches (crawl, kind, position);

    -- The frontier of the newest crawl.
    CREATE TABLE sets (
        id INTEGER, member TEXT, number INTEGER NOT NULL, PRIMARY KEY (id, member)
    ) WITHOUT ROWID;
    CREATE TABLE lists (
        id INTEGER, number INTEGER, item TEXT NOT NULL, PRIMARY KEY (id, number)
    ) WITHOUT ROWID;
    CREATE TABLE backlog (
        host TEXT, number INTEGER, task TEXT NOT NULL, PRIMARY KEY (host, number)
    ) WITHOUT ROWID;

    CREATE VIEW current_crawl AS
        SELECT id, started, finished FROM crawls ORDER BY finished IS NULL, id DESC LIMIT 1;
    CREATE VIEW current_fetches AS
        SELECT * FROM fetches
        WHERE crawl = (SELECT id FROM current_crawl)
            AND kind = 'page' AND position IS NOT NULL AND skip IS NULL;
    CREATE VIEW pages AS
        SELECT position, url, status, depth, parent, title, content_type, redirect, error,
            seconds, headers, fields, json_extract(facts, '$.markdown') AS markdown
        FROM current_fetches ORDER BY position;
    CREATE VIEW links AS
        SELECT page.url AS source,
            json_extract(page.links, '$[' || json_extract(link.value, '$[0]') || ']') AS target,
            nullif(json_extract(link.value, '$[1]'), '') AS fragment,
            json_extract(link.value, '$[2]') AS text
        FROM current_fetches AS page, json_each(page.facts, '$.references') AS link;
    CREATE VIEW anchors AS
        SELECT page.url, anchor.value AS anchor
        FROM current_fetches AS page, json_each(page.facts, '$.anchors') AS anchor;
    CREATE VIEW broken_links AS
        SELECT links.source, links.target, links.text, failed.status, failed.error
        FROM links JOIN fetches AS failed
            ON failed.crawl = (SELECT id FROM current_crawl)
            AND failed.kind = 'page' AND failed.task = links.target
        WHERE failed.error IS NOT NULL;
    """,
    """
    ALTER TABLE fetches ADD COLUMN extraction INTEGER NOT NULL DEFAULT 1;
    DROP VIEW pages;
    CREATE VIEW pages AS
        SELECT position, url, status, depth, parent, title, content_type, redirect, error,
            seconds, headers, fields, json_extract(facts, '$.markdown') AS markdown,
            json_extract(facts, '$.seo.description') AS description,
            json_extract(facts, '$.seo.h1') AS h1,
            json_extract(facts, '$.canonical') AS canonical,
            coalesce(json_extract(facts, '$.noindex'), 0) AS noindex,
            json_extract(facts, '$.seo.lang') AS lang,
            json_extract(facts, '$.seo.words') AS words,
            json_extract(facts, '$.size') AS bytes,
            json_extract(facts, '$.items') AS items
        FROM current_fetches ORDER BY position;
    """,
    REQUESTS_TABLE,
]
