//! One-time links that set a password: for the first account, an invitation or a reset.

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::post;
use serde::Deserialize;

use super::attempts::{Client, Limits};
use super::error::{Answer, Input, Refusal, done, json_text};
use super::mail::{Email, Mailer};
use super::secrets::{self, digest, new_token};
use super::store::Store;
use super::{App, sessions};
use crate::database::{self, Database};

/// While this holds, a server prints a link for the first account when it starts.
pub(super) const NO_ADMIN: &str =
    "NOT EXISTS (SELECT FROM footfall_dashboard.accounts WHERE admin)";

const FIRST_LIFE: &str = "1 day";
const INVITATION_LIFE: &str = "7 days";
const RESET_LIFE: &str = "1 hour";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/links/check", post(check))
        .route("/api/links/redeem", post(redeem))
        .route("/api/resets", post(ask_for_reset))
}

/// The token stands in the fragment, which browsers send to no server, and so to no log.
fn path_of(token: &str) -> String {
    format!("/welcome#{token}")
}

pub(super) async fn issue_first(store: &Store) -> Result<Option<String>> {
    let token = new_token();
    let sql = format!(
        "WITH expired AS (DELETE FROM footfall_dashboard.links WHERE expires_at < now())
         INSERT INTO footfall_dashboard.links SELECT $1, 'first', NULL, now() + $2::interval
         WHERE {NO_ADMIN} RETURNING digest"
    );
    Ok(store.run(&sql, &[&digest(&token), &FIRST_LIFE]).await?.map(|_| path_of(&token)))
}

pub(super) struct Link {
    pub email: Email,
    pub path: String,
    is_invitation: bool,
}

impl Link {
    /// Replaces the account's earlier link. It is an invitation until the account has a password.
    pub async fn issue(store: &Store, email: Email) -> Result<Option<Self>> {
        let token = new_token();
        let sql = "
            INSERT INTO footfall_dashboard.links
            SELECT $1, CASE WHEN password_hash IS NULL THEN 'invitation' ELSE 'reset' END, id,
                now() + CASE WHEN password_hash IS NULL THEN $3 ELSE $4 END::interval
            FROM footfall_dashboard.accounts WHERE email = $2
            ON CONFLICT (account) DO UPDATE
            SET digest = excluded.digest, purpose = excluded.purpose, expires_at = excluded.expires_at
            RETURNING purpose = 'invitation'";
        let row = store
            .run(sql, &[&digest(&token), &email.as_str(), &INVITATION_LIFE, &RESET_LIFE])
            .await?;
        Ok(row.map(|row| Self { email, path: path_of(&token), is_invitation: row.get(0) }))
    }

    pub async fn mail(&self, mailer: &Mailer, origin: &str) -> Result<()> {
        let (subject, opening, life) = if self.is_invitation {
            ("You are invited to footfall", "You have been given an account", INVITATION_LIFE)
        } else {
            (
                "Reset your footfall password",
                "A new password was requested for your account",
                RESET_LIFE,
            )
        };
        let text = format!(
            "{opening}\non the footfall web analytics at {origin}.\n\n\
             Choose a password here:\n\n{origin}{}\n\n\
             The link works once, within {life}.\nIf you did not expect this mail, ignore it.\n",
            self.path
        );
        mailer.send(&self.email, subject, text).await
    }
}

#[derive(Deserialize)]
struct Presented {
    token: String,
    #[serde(default)]
    email: String,
    #[serde(default)]
    password: String,
}

fn spent() -> Refusal {
    Refusal::not_found("This link has expired or has been used.")
}

/// The link's purpose and account, as JSON, and whether it is for the first account.
async fn find(store: &Store, token: &str) -> Answer<(String, bool)> {
    let sql = "
        SELECT json_build_object('purpose', purpose, 'email', email)::text, purpose = 'first'
        FROM footfall_dashboard.links LEFT JOIN footfall_dashboard.accounts ON id = account
        WHERE digest = $1 AND expires_at > now()";
    let row = store.run(sql, &[&digest(token)]).await?.ok_or_else(spent)?;
    Ok((row.get(0), row.get(1)))
}

async fn check(State(app): State<App>, Input(given): Input<Presented>) -> Answer {
    json_text(find(&app.store, &given.token).await?.0)
}

async fn redeem(
    State(app): State<App>,
    request: HeaderMap,
    Input(given): Input<Presented>,
) -> Answer {
    let (_, is_first) = find(&app.store, &given.token).await?;
    let hash = secrets::hash_new_password(given.password).await?;
    let link = digest(&given.token);
    // Deleting the link is what claims it, so of two who race only one goes on.
    let row = if is_first {
        let sql = format!(
            "WITH used AS (DELETE FROM footfall_dashboard.links WHERE purpose = 'first' RETURNING digest)
             INSERT INTO footfall_dashboard.accounts (email, password_hash, admin)
             SELECT $3, $2, true FROM used WHERE digest = $1 AND {NO_ADMIN} RETURNING id::text"
        );
        app.store.run(&sql, &[&link, &hash, &Email::parse(&given.email)?.as_str()]).await?
    } else {
        let sql = "
            WITH used AS (DELETE FROM footfall_dashboard.links WHERE digest = $1 RETURNING account),
            ended AS (DELETE FROM footfall_dashboard.sessions WHERE account IN (TABLE used))
            UPDATE footfall_dashboard.accounts SET password_hash = $2 WHERE id IN (TABLE used)
            RETURNING id::text";
        app.store.run(sql, &[&link, &hash]).await?
    };
    sessions::begin(&app, &request, row.ok_or_else(spent)?.get(0)).await
}

#[derive(Deserialize)]
struct Forgotten {
    email: String,
}

/// Answers the same, and as fast, whether or not the address has an account.
async fn ask_for_reset(
    State(app): State<App>,
    client: Client,
    Input(given): Input<Forgotten>,
) -> Answer {
    let mailer =
        app.mailer.clone().ok_or_else(|| Refusal::invalid("This server sends no mail."))?;
    let email = Email::parse(&given.email)?;
    Limits::on_resets(&client, email.as_str()).spend(&app.store).await?;
    tokio::spawn(async move {
        let mailing = async {
            let Some(link) = Link::issue(&app.store, email).await? else { return Ok(()) };
            link.mail(&mailer, &app.origin).await
        };
        if let Err(error) = mailing.await {
            eprintln!("footfall: cannot mail a reset link: {}", database::describe(&error));
        }
    });
    done()
}

#[derive(clap::Args)]
pub struct ResetOptions {
    #[command(flatten)]
    database: database::Options,
    /// Where users reach the server
    #[arg(long, env = "FOOTFALL_PUBLIC_URL", default_value = "http://127.0.0.1:8080", value_name = "URL", value_parser = super::origin)]
    public_url: String,
    /// The account's address
    email: String,
}

/// `footfall reset-link`: the way back in where no mail is sent and no other admin can help.
pub async fn print_reset(options: ResetOptions) -> Result<()> {
    let store = Store::new(Database::new(&options.database)?);
    let unknown = || format!("no account has the address {}", options.email);
    let email = Email::parse(&options.email).ok().with_context(unknown)?;
    let link = Link::issue(&store, email).await?.with_context(unknown)?;
    println!("{}{}", options.public_url, link.path);
    Ok(())
}
