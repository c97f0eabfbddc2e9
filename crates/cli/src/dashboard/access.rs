//! Who is asking, and what they may see. A handler says what it needs by taking one of these.

use std::collections::HashMap;

use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use serde::Serialize;

use super::App;
use super::error::{Answer, Refusal};
use super::secrets::digest;

pub const COOKIE: &str = "footfall_session";

/// The digest under which the request's session is stored, if it has one.
pub fn session_of(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(header::COOKIE).into_iter();
    // Other applications on the host may set cookies that are not ASCII.
    let mut cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    cookies.find_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(COOKIE)?.strip_prefix('=').map(digest)
    })
}

/// Anyone who has signed in.
#[derive(Serialize)]
pub struct Account {
    pub id: String,
    pub email: String,
    pub admin: bool,
}

impl OptionalFromRequestParts<App> for Account {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Answer<Option<Self>> {
        let Some(session) = session_of(&request.headers) else { return Ok(None) };
        let sql = "
            SELECT id::text, email, admin
            FROM footfall_dashboard.sessions JOIN footfall_dashboard.accounts ON id = account
            WHERE digest = $1 AND expires_at > now()";
        let row = app.store.run(sql, &[&session]).await?;
        Ok(row.map(|row| Self { id: row.get(0), email: row.get(1), admin: row.get(2) }))
    }
}

impl FromRequestParts<App> for Account {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Answer<Self> {
        let account = Option::<Self>::from_request_parts(request, app).await?;
        account.ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "Sign in first."))
    }
}

pub struct Admin(pub Account);

impl FromRequestParts<App> for Admin {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Answer<Self> {
        let account = <Account as FromRequestParts<_>>::from_request_parts(request, app).await?;
        account.audience().require(Audience::Admin)?;
        Ok(Self(account))
    }
}

impl Account {
    fn audience(&self) -> Audience {
        if self.admin { Audience::Admin } else { Audience::Viewer }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Audience {
    /// The holder of a share link.
    Guest,
    Viewer,
    Admin,
}

impl Audience {
    pub fn require(self, needed: Self) -> Answer<()> {
        let refusal = || Refusal::new(StatusCode::FORBIDDEN, "You may not do that.");
        (self >= needed).then_some(()).ok_or_else(refusal)
    }
}

/// The site that the path names, by `{site}` or by `{share}`, for someone who may read it.
pub struct OpenSite {
    pub name: String,
    pub token: String,
    pub zone: String,
    pub today: String,
    pub audience: Audience,
}

impl FromRequestParts<App> for OpenSite {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Answer<Self> {
        const SITES: &str = "
            SELECT site, token::text, time_zone, to_char(now() AT TIME ZONE time_zone, 'YYYY-MM-DD')
            FROM footfall.sites";
        let path = <Path<_> as FromRequestParts<_>>::from_request_parts(request, app).await;
        let Path::<HashMap<String, String>>(path) =
            path.map_err(|fault| Refusal::invalid(&fault.body_text()))?;

        let (row, audience) = if let Some(share) = path.get("share") {
            let sql = format!(
                "{SITES} WHERE token::uuid =
                    (SELECT site_token FROM footfall_dashboard.shares WHERE shares.token = $1)"
            );
            let revoked = || Refusal::not_found("This link is wrong, or has been revoked.");
            (app.store.run(&sql, &[share]).await?.ok_or_else(revoked)?, Audience::Guest)
        } else {
            let account =
                <Account as FromRequestParts<_>>::from_request_parts(request, app).await?;
            let sql = format!("{SITES} WHERE lower(site) = lower($2) AND {READABLE}");
            let row = app.store.run(&sql, &[&account.id, &path.get("site")]).await?;
            // Another's site looks the same as none.
            (row.ok_or_else(|| Refusal::not_found("There is no such site."))?, account.audience())
        };
        Ok(Self {
            name: row.get(0),
            token: row.get(1),
            zone: row.get(2),
            today: row.get(3),
            audience,
        })
    }
}

/// The rows of `footfall.sites` that the account `$1` may read.
pub const READABLE: &str = "(
    (SELECT admin FROM footfall_dashboard.accounts WHERE id = $1::uuid)
    OR token::uuid IN (SELECT site_token FROM footfall_dashboard.viewers WHERE account = $1::uuid))";

/// The same site, for someone who may change it.
pub struct ManagedSite(pub OpenSite);

impl FromRequestParts<App> for ManagedSite {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Answer<Self> {
        let site = OpenSite::from_request_parts(request, app).await?;
        site.audience.require(Audience::Admin)?;
        Ok(Self(site))
    }
}
