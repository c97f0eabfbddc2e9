//! The dashboard's statements. Each stands alone, so that an abandoned request leaves nothing half
//! done and a transaction pooler serves. All parameters are text, which the SQL casts.

use anyhow::Result;
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use crate::database::Database;
use crate::database::pool::Pool;

/// A screen asks for about this many reports at once.
const CONNECTIONS: usize = 8;

pub type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

pub struct Store {
    pub pool: Pool,
}

impl Store {
    pub fn new(database: Database) -> Self {
        Self { pool: Pool::new(database, CONNECTIONS) }
    }

    /// Runs a statement, and gives its first row.
    pub async fn run(&self, sql: &str, params: Params<'_>) -> Result<Option<Row>> {
        let typed: Vec<_> = params.iter().map(|&param| (param, Type::TEXT)).collect();
        Ok(self.pool.get().await?.query_typed(sql, &typed).await?.into_iter().next())
    }

    /// A query's first row as a JSON object.
    pub async fn object(&self, sql: &str, params: Params<'_>) -> Result<String> {
        self.json(&format!("SELECT to_json(found)::text FROM ({sql}) found"), params, "null").await
    }

    /// A query's rows as a JSON array of objects.
    pub async fn list(&self, sql: &str, params: Params<'_>) -> Result<String> {
        self.json(&format!("SELECT json_agg(found)::text FROM ({sql}) found"), params, "[]").await
    }

    async fn json(&self, sql: &str, params: Params<'_>, empty: &str) -> Result<String> {
        let json: Option<String> = self.run(sql, params).await?.and_then(|row| row.get(0));
        Ok(json.unwrap_or_else(|| empty.to_owned()))
    }
}
