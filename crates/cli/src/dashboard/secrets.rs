//! Passwords and random tokens. Neither is stored as it is.

use anyhow::{Context, Result, anyhow};
use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::error::{Answer, Refusal};

const PASSWORD_LENGTHS: std::ops::RangeInclusive<usize> = 10..=1000;

/// Each hash takes 19 MiB and a core, which beacons need too.
static HASHING: Semaphore = Semaphore::const_new(2);

pub fn new_token() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 18]>())
}

pub fn digest(token: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(token))
}

pub async fn hash_new_password(password: String) -> Answer<String> {
    if !PASSWORD_LENGTHS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_LENGTHS.into_inner();
        return Err(Refusal::invalid(&format!("A password needs {least} to {most} characters.")));
    }
    Ok(in_turn(move || hash(&password)).await??)
}

/// Takes as long without a hash as with one, so that time does not tell who has an account.
pub async fn is_right(password: String, stored: Option<String>) -> Result<bool> {
    in_turn(move || match stored {
        Some(stored) => {
            Ok(Argon2::default().verify_password(password.as_bytes(), stored.as_str()).is_ok())
        }
        None => hash(&password).map(|_| false),
    })
    .await?
}

fn hash(password: &str) -> Result<String> {
    let hashed = Argon2::default().hash_password(password.as_bytes());
    Ok(hashed.map_err(|error| anyhow!("cannot hash a password: {error}"))?.to_string())
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHING.acquire().await?;
    let working = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    working.await.context("cannot hash a password")
}
