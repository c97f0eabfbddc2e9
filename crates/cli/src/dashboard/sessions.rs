//! Signing in and out, and changing one's own account.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, patch};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::access::{Account, COOKIE, session_of};
use super::attempts::{Client, Limits};
use super::error::{Answer, Input, Refusal, done};
use super::links::NO_ADMIN;
use super::mail::Email;
use super::secrets::{self, digest, new_token};

const LIFE_SECONDS: u32 = 30 * 24 * 60 * 60;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/api/session", get(session).post(sign_in).delete(sign_out))
        .route("/api/account", patch(change_account))
}

async fn session(State(app): State<App>, account: Option<Account>) -> Answer {
    let first_run = account.is_none()
        && app.store.run(&format!("SELECT WHERE {NO_ADMIN}"), &[]).await?.is_some();
    let session = json!({
        "account": account,
        "first_run": first_run,
        "sends_mail": app.mailer.is_some(),
        "public_url": app.public_url,
    });
    Ok(Json(session).into_response())
}

#[derive(Deserialize)]
struct Credentials {
    email: String,
    password: String,
}

async fn sign_in(
    State(app): State<App>,
    client: Client,
    request: HeaderMap,
    Input(given): Input<Credentials>,
) -> Answer {
    let email = Email::parse(&given.email)?;
    let Some(account) = check(&app, &client, email.as_str(), given.password).await? else {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "The email or the password is wrong."));
    };
    begin(&app, &request, &account).await
}

/// The account's id, if this is its password.
async fn check(
    app: &App,
    client: &Client,
    email: &str,
    password: String,
) -> Answer<Option<String>> {
    let limits = Limits::on_passwords(client, email);
    limits.spend(&app.store).await?;
    let sql = "SELECT id::text, password_hash FROM footfall_dashboard.accounts WHERE email = $1";
    let row = app.store.run(sql, &[&email]).await?;
    if !secrets::is_right(password, row.as_ref().and_then(|row| row.get(1))).await? {
        return Ok(None);
    }
    limits.refund(&app.store).await?;
    Ok(row.map(|row| row.get(0)))
}

/// Signs the browser in, in place of whoever it was.
pub async fn begin(app: &App, request: &HeaderMap, account: &str) -> Answer {
    let token = new_token();
    let sql = "
        WITH ended AS (
            DELETE FROM footfall_dashboard.sessions WHERE expires_at < now() OR digest = $4)
        INSERT INTO footfall_dashboard.sessions VALUES ($1, $2::uuid, now() + $3::interval)";
    let life = format!("{LIFE_SECONDS} seconds");
    app.store.run(sql, &[&digest(&token), &account, &life, &session_of(request)]).await?;
    with_cookie(app, request, &token, LIFE_SECONDS)
}

async fn sign_out(State(app): State<App>, request: HeaderMap) -> Answer {
    let sql = "DELETE FROM footfall_dashboard.sessions WHERE digest = $1";
    app.store.run(sql, &[&session_of(&request)]).await?;
    with_cookie(&app, &request, "", 0)
}

fn with_cookie(app: &App, request: &HeaderMap, token: &str, seconds: u32) -> Answer {
    let says_https =
        |name| request.get(name).is_some_and(|value| value.as_bytes().starts_with(b"https"));
    let https =
        app.origin.starts_with("https") || says_https("x-forwarded-proto") || says_https("origin");
    let secure = if https { "; Secure" } else { "" };
    // Pages are the same for everyone and ask for the rest themselves, so Strict costs nothing.
    let cookie = format!(
        "{COOKIE}={token}; Path=/api; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"
    );
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]).into_response())
}

#[derive(Deserialize)]
struct Change {
    email: String,
    /// The current one.
    password: String,
    new_password: Option<String>,
}

async fn change_account(
    State(app): State<App>,
    account: Account,
    client: Client,
    request: HeaderMap,
    Input(change): Input<Change>,
) -> Answer {
    let email = Email::parse(&change.email)?;
    if check(&app, &client, &account.email, change.password).await?.is_none() {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "The current password is wrong."));
    }
    let hash = match change.new_password {
        Some(password) => Some(secrets::hash_new_password(password).await?),
        None => None,
    };
    // A link mailed to the old address must not outlive the change.
    let sql = "
        WITH links AS (DELETE FROM footfall_dashboard.links WHERE account = $1::uuid),
        other_sessions AS (
            DELETE FROM footfall_dashboard.sessions
            WHERE account = $1::uuid AND $3 IS NOT NULL AND digest <> $4)
        UPDATE footfall_dashboard.accounts SET email = $2, password_hash = coalesce($3, password_hash)
        WHERE id = $1::uuid";
    app.store.run(sql, &[&account.id, &email.as_str(), &hash, &session_of(&request)]).await?;
    done()
}
