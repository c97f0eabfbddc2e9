//! Upkeep runs itself while hits arrive. When none do, days must still be closed and forgotten.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::metrics::Metrics;
use crate::database::describe;
use crate::database::pool::Pool;

pub async fn when_idle(pool: Pool, metrics: Arc<Metrics>, interval: Duration) {
    let mut last_error = None;
    loop {
        let batches = metrics.batches();
        tokio::time::sleep(interval).await;
        if metrics.batches() != batches || !metrics.database_up() {
            continue;
        }
        let error = maintain(&pool).await.err().map(|error| describe(&error));
        if let Some(message) = error.as_ref().filter(|_| error != last_error) {
            eprintln!("footfall: upkeep failed: {message}");
        }
        last_error = error;
    }
}

async fn maintain(pool: &Pool) -> Result<()> {
    Ok(pool.get().await?.batch_execute("SELECT footfall.maintain()").await?)
}
