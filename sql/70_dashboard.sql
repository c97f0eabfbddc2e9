-- The dashboard's own state. It is all here, so that several servers can share one database.
-- Sites are named by their tokens, which outlive a rename and are never used again.

DO $$
BEGIN
    IF to_regrole('footfall_dashboard') IS NULL THEN
        CREATE ROLE footfall_dashboard NOLOGIN IN ROLE footfall_admin;
    END IF;
EXCEPTION WHEN duplicate_object OR unique_violation THEN
    NULL; -- Another database of the cluster made it just now.
END
$$;

CREATE SCHEMA footfall_dashboard;
COMMENT ON SCHEMA footfall_dashboard IS 'Accounts, sessions and links of footfall serve''s dashboard';

CREATE TABLE footfall_dashboard.accounts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    email text NOT NULL UNIQUE,
    password_hash text,
    admin boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE footfall_dashboard.accounts IS
    'The dashboard''s users. The password''s hash is Argon2id, or NULL until the invitation is taken';

CREATE TABLE footfall_dashboard.viewers (
    account uuid REFERENCES footfall_dashboard.accounts ON DELETE CASCADE,
    site_token uuid,
    PRIMARY KEY (account, site_token)
);
COMMENT ON TABLE footfall_dashboard.viewers IS 'The sites that an account may read without being an admin';

CREATE TABLE footfall_dashboard.sessions (
    digest text PRIMARY KEY,
    account uuid NOT NULL REFERENCES footfall_dashboard.accounts ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE footfall_dashboard.sessions IS 'Signed-in browsers, by the SHA-256 of their cookies';

CREATE TABLE footfall_dashboard.links (
    digest text PRIMARY KEY,
    purpose text NOT NULL CHECK (purpose IN ('first', 'invitation', 'reset')),
    account uuid UNIQUE REFERENCES footfall_dashboard.accounts ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    CHECK ((purpose = 'first') = (account IS NULL))
);
COMMENT ON TABLE footfall_dashboard.links IS 'One-time links that set a password, by the SHA-256 of their tokens';

CREATE TABLE footfall_dashboard.shares (
    token text PRIMARY KEY,
    site_token uuid NOT NULL,
    label text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE footfall_dashboard.shares IS 'Links that let anyone read one site''s reports';

CREATE TABLE footfall_dashboard.subscriptions (
    account uuid REFERENCES footfall_dashboard.accounts ON DELETE CASCADE,
    site_token uuid,
    queued_week date NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (account, site_token)
);
COMMENT ON TABLE footfall_dashboard.subscriptions IS
    'Who gets a site''s weekly summary, and the Monday of the last week that was queued';

CREATE TABLE footfall_dashboard.attempts (
    digest text PRIMARY KEY,
    attempts int NOT NULL,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE footfall_dashboard.attempts IS 'Recent wrong passwords and requests for a reset, for the rate limits';

CREATE TABLE footfall_dashboard.demo (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    site_token uuid NOT NULL,
    recorded_until timestamptz NOT NULL
);
COMMENT ON TABLE footfall_dashboard.demo IS
    'The demo site and how far its traffic reaches. The row outlives the site, so that a removed demo stays away';

GRANT USAGE ON SCHEMA footfall_dashboard TO footfall_dashboard;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA footfall_dashboard TO footfall_dashboard;
