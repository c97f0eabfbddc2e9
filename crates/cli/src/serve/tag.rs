//! The script tag that the server shows when it starts.

use anyhow::Result;

use crate::database::pool::Pool;

const MOST_SHOWN: usize = 3;

pub async fn print(pool: Pool, base_url: String) {
    // A role that only writes cannot list the sites, and a site's name works as well as its token.
    let mut sites = first_sites(&pool).await.unwrap_or_default();
    if sites.is_empty() {
        sites.push(("a site, with its name or token".into(), "example.com".into()));
    }
    for (name, token) in sites {
        eprintln!(
            "footfall: the script tag for {name}:\n  \
             <script defer src=\"{base_url}/tracker.js\" data-site=\"{token}\"></script>"
        );
    }
}

async fn first_sites(pool: &Pool) -> Result<Vec<(String, String)>> {
    let sql = format!("SELECT site, token::text FROM footfall.sites ORDER BY 1 LIMIT {MOST_SHOWN}");
    let rows = pool.get().await?.query_typed(&sql, &[]).await?;
    Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
}
