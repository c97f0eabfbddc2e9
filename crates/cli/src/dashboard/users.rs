//! Admins adding, changing and removing other users.

use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::routing::{get, patch, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::access::{Account, Admin};
use super::error::{Answer, Input, Refusal, done, json_text};
use super::links::Link;
use super::mail::Email;
use crate::database;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/api/users", get(list).post(invite))
        .route("/api/users/{id}", patch(change).delete(remove))
        .route("/api/users/{id}/link", post(new_link))
}

async fn list(State(app): State<App>, _: Admin) -> Answer {
    let sql = "
        SELECT ARRAY(SELECT site FROM footfall.sites ORDER BY site) AS sites, ARRAY(
            SELECT json_build_object(
                'id', id, 'email', email, 'admin', admin, 'invited', password_hash IS NULL,
                'sites', ARRAY(
                    SELECT site FROM footfall_dashboard.viewers
                    JOIN footfall.sites ON token::uuid = site_token
                    WHERE account = accounts.id ORDER BY site))
            FROM footfall_dashboard.accounts ORDER BY email) AS users";
    json_text(app.store.object(sql, &[]).await?)
}

#[derive(Deserialize)]
struct User {
    #[serde(default)]
    email: String,
    admin: bool,
    #[serde(default)]
    sites: Vec<String>,
}

/// The tokens of the sites that the JSON array `$3` names.
const GRANTED: &str = "SELECT token::uuid FROM footfall.sites WHERE $3::jsonb ? site";

async fn invite(State(app): State<App>, _: Admin, Input(user): Input<User>) -> Answer {
    let email = Email::parse(&user.email)?;
    let sql = format!(
        "WITH added AS (
            INSERT INTO footfall_dashboard.accounts (email, admin) VALUES ($1, $2::boolean) RETURNING id)
         INSERT INTO footfall_dashboard.viewers SELECT * FROM added, ({GRANTED}) granted"
    );
    app.store
        .run(&sql, &[&email.as_str(), &user.admin.to_string(), &json!(user.sites).to_string()])
        .await?;
    deliver(&app, email).await
}

/// The address of the account `id`. Admins leave their own alone here, so that one always remains
/// and no password changes without the current one.
async fn another(app: &App, admin: &Account, id: &str) -> Answer<Email> {
    if admin.id == id {
        return Err(Refusal::invalid("Ask another admin to change your own access."));
    }
    let sql = "SELECT email FROM footfall_dashboard.accounts WHERE id::text = $1";
    Email::parse(app.store.run(sql, &[&id]).await?.ok_or_else(no_such_user)?.get(0))
}

fn no_such_user() -> Refusal {
    Refusal::not_found("There is no such user.")
}

async fn change(
    State(app): State<App>,
    Admin(admin): Admin,
    Path(id): Path<String>,
    Input(user): Input<User>,
) -> Answer {
    another(&app, &admin, &id).await?;
    let sql = format!(
        "WITH role AS (UPDATE footfall_dashboard.accounts SET admin = $2::boolean WHERE id = $1::uuid),
         revoked AS (
            DELETE FROM footfall_dashboard.viewers WHERE account = $1::uuid AND site_token NOT IN ({GRANTED}))
         INSERT INTO footfall_dashboard.viewers SELECT $1::uuid, * FROM ({GRANTED}) granted
         ON CONFLICT DO NOTHING"
    );
    app.store.run(&sql, &[&id, &user.admin.to_string(), &json!(user.sites).to_string()]).await?;
    done()
}

async fn remove(State(app): State<App>, Admin(admin): Admin, Path(id): Path<String>) -> Answer {
    another(&app, &admin, &id).await?;
    app.store.run("DELETE FROM footfall_dashboard.accounts WHERE id = $1::uuid", &[&id]).await?;
    done()
}

async fn new_link(State(app): State<App>, Admin(admin): Admin, Path(id): Path<String>) -> Answer {
    deliver(&app, another(&app, &admin, &id).await?).await
}

/// Mails the user a link, or else gives it to the admin to pass on.
async fn deliver(app: &App, email: Email) -> Answer {
    let link = Link::issue(&app.store, email).await?.ok_or_else(no_such_user)?;
    let (path, mail_error) = match &app.mailer {
        Some(mailer) => match link.mail(mailer, &app.origin).await {
            Ok(()) => (None, None),
            Err(error) => (Some(&link.path), Some(database::describe(&error))),
        },
        None => (Some(&link.path), None),
    };
    let delivery = json!({ "email": link.email.as_str(), "path": path, "mail_error": mail_error });
    Ok(Json(delivery).into_response())
}
