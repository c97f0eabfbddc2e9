//! The demo's pages, sources, places and browsers: those of a made-up notes application.

pub const HOST: &str = "demo.example";

pub const GOALS: &str = r#"{
    "Signed up": {"event": "Signup"}, "Bought a plan": {"event": "Purchase"},
    "Downloaded": {"event": "Download"}, "Read the docs": {"path": {"starts_with": "/docs"}}}"#;
pub const FUNNEL: &str =
    r#"[{"path": "/pricing"}, {"path": "/signup"}, {"event": "Signup"}, {"event": "Purchase"}]"#;
pub const EXPERIMENT: &str = "Order of plans";

/// An amount and its currency.
pub const PRICES: Weighted<(&str, &str)> =
    &[(4, ("7.50", "EUR")), (3, ("72.00", "EUR")), (3, ("7.99", "USD")), (2, ("79.00", "USD"))];
pub const MEMBERSHIPS: Weighted<&str> = &[(6, "free"), (3, "personal"), (1, "team")];

/// Choices, each after its weight.
pub type Weighted<T> = &'static [(u32, T)];
type Pages = Weighted<&'static str>;

const FRONT: Pages = &[(70, "/"), (10, "/pricing"), (8, "/download"), (6, "/docs"), (6, "/blog")];
const PRODUCT: Pages = &[
    (26, "/pricing"),
    (24, "/features"),
    (16, "/docs"),
    (12, "/download"),
    (10, "/blog"),
    (7, "/changelog"),
    (5, "/about"),
];
const PLANS: Pages = &[(45, "/signup"), (25, "/features"), (15, "/"), (15, "/docs/teams")];
const SIGNED_UP: Pages = &[(70, "/docs/getting-started"), (30, "/download")];
#[rustfmt::skip]
const DOCS: Pages = &[
    (30, "/docs/getting-started"), (18, "/docs/shortcuts"), (15, "/docs/sync"), (12, "/docs/markdown"),
    (9, "/docs/api"), (7, "/docs/import"), (5, "/docs/teams"), (4, "/docs/self-hosting"), (10, "/pricing"),
];
#[rustfmt::skip]
const POSTS: Pages = &[
    (34, "/blog/offline-first"), (24, "/blog/plain-text-lasts"), (16, "/blog/faster-search"),
    (10, "/blog/merging-edits"), (7, "/blog/a-year-of-notes"), (4, "/blog/café-workflow"), (22, "/"),
];

pub fn next_pages(path: &str) -> Pages {
    match path.split('/').nth(1) {
        Some("docs") => DOCS,
        Some("blog") => POSTS,
        Some("pricing") => PLANS,
        Some("signup") => SIGNED_UP,
        _ => PRODUCT,
    }
}

/// A referrer, the query of the first URL, and where such visits begin.
pub type Arrival = (&'static str, &'static str, Pages);

const HACKER_NEWS: Arrival = ("https://news.ycombinator.com/", "", POSTS);
const REDDIT: Arrival = ("https://www.reddit.com/r/productivity/", "", POSTS);
const NEWSLETTER: Arrival =
    ("", "?utm_source=Newsletter&utm_medium=email&utm_campaign=monthly-notes", POSTS);

pub const RUSHES: Weighted<Arrival> = &[(2, HACKER_NEWS), (1, REDDIT), (2, NEWSLETTER)];

#[rustfmt::skip]
pub const ARRIVALS: Weighted<Arrival> = &[
    (290, ("", "", FRONT)),
    (130, ("https://www.google.com/", "", FRONT)),
    (110, ("https://www.google.com/", "", DOCS)),
    (60, ("https://www.google.de/", "", POSTS)),
    (75, ("https://github.com/topics/notes", "", DOCS)),
    (52, ("https://duckduckgo.com/", "", FRONT)),
    (48, ("https://chatgpt.com/", "", DOCS)),
    (44, REDDIT),
    (30, HACKER_NEWS),
    (36, NEWSLETTER),
    (22, ("https://www.bing.com/", "", FRONT)),
    (16, ("https://www.linkedin.com/", "?utm_source=LinkedIn&utm_medium=social&utm_campaign=teams-launch&utm_content=video", PLANS)),
    (14, ("https://www.youtube.com/", "", FRONT)),
    (12, ("https://bsky.app/", "", POSTS)),
    (9, ("https://www.perplexity.ai/", "", DOCS)),
    (20, ("https://www.google.com/", "?utm_source=Google&utm_medium=cpc&utm_campaign=switch-and-save&utm_term=notes+app", FRONT)),
    (8, ("", "?utm_source=Podcast&utm_medium=audio&utm_campaign=sponsorship", FRONT)),
    (6, ("https://tools.example/best-notes-apps", "", FRONT)),
];

/// On which pages, how likely, the event, and its one prop with that prop's values.
#[rustfmt::skip]
pub const EVENTS: &[(&str, f64, &str, &str, Weighted<&str>)] = &[
    ("/signup", 0.55, "Signup", "plan", &[(70, "free"), (22, "personal"), (8, "team")]),
    ("/signup", 0.09, "Purchase", "billing", &[(60, "yearly"), (40, "monthly")]),
    ("/download", 0.5, "Download", "platform", &[(42, "macOS"), (38, "Windows"), (20, "Linux")]),
    ("/docs", 0.07, "Search", "query", &[(5, "sync"), (4, "export"), (3, "tables"), (1, "vim")]),
    ("/docs/", 0.02, "Feedback", "helpful", &[(4, "yes"), (1, "no")]),
    ("/blog/", 0.03, "Subscribe", "form", &[(3, "footer"), (2, "inline")]),
    ("/features", 0.15, "Play video", "video", &[(3, "tour"), (1, "sync")]),
    ("/pricing", 0.02, "Contact sales", "seats", &[(3, "10-50"), (1, "over 50")]),
];

/// Country, region, city and language.
#[rustfmt::skip]
pub const PLACES: Weighted<(&str, &str, &str, &str)> = &[
    (80, ("US", "California", "San Francisco", "en-US")), (70, ("US", "New York", "New York", "en-US")),
    (42, ("US", "Texas", "Austin", "en-US")), (36, ("US", "Washington", "Seattle", "en-US")),
    (70, ("DE", "Berlin", "Berlin", "de-DE")), (42, ("DE", "Bavaria", "Munich", "de-DE")),
    (22, ("DE", "Hamburg", "Hamburg", "de-DE")), (72, ("GB", "England", "London", "en-GB")),
    (16, ("GB", "Scotland", "Edinburgh", "en-GB")), (56, ("FR", "Île-de-France", "Paris", "fr-FR")),
    (62, ("IN", "Karnataka", "Bengaluru", "en-IN")), (44, ("CA", "Ontario", "Toronto", "en-CA")),
    (39, ("NL", "North Holland", "Amsterdam", "nl-NL")), (34, ("BR", "São Paulo", "São Paulo", "pt-BR")),
    (30, ("JP", "Tokyo", "Tokyo", "ja-JP")), (28, ("AU", "New South Wales", "Sydney", "en-AU")),
    (24, ("ES", "Madrid", "Madrid", "es-ES")), (22, ("PL", "Mazovia", "Warsaw", "pl-PL")),
    (20, ("SE", "Stockholm", "Stockholm", "sv-SE")), (19, ("IT", "Lombardy", "Milan", "it-IT")),
    (16, ("FI", "Uusimaa", "Helsinki", "fi-FI")), (14, ("CH", "Zurich", "Zürich", "de-CH")),
    (12, ("CZ", "Prague", "Prague", "cs-CZ")), (11, ("MX", "Jalisco", "Guadalajara", "es-MX")),
    (10, ("KR", "Seoul", "Seoul", "ko-KR")), (9, ("TR", "Istanbul", "Istanbul", "tr-TR")),
    (9, ("ID", "Jakarta", "Jakarta", "id-ID")), (8, ("UA", "Kyiv", "Kyiv", "uk-UA")),
    (8, ("NO", "Oslo", "Oslo", "nb-NO")), (7, ("CN", "Shanghai", "Shanghai", "zh-CN")),
    (6, ("ZA", "Western Cape", "Cape Town", "en-ZA")), (6, ("AR", "Córdoba", "Córdoba", "es-AR")),
    (5, ("NG", "Lagos", "Lagos", "en-NG")), (5, ("VN", "Hanoi", "Hanoi", "vi-VN")),
    (4, ("NZ", "Auckland", "Auckland", "en-NZ")), (4, ("CO", "Antioquia", "Medellín", "es-CO")),
    (3, ("EG", "Cairo", "Cairo", "ar-EG")), (3, ("KE", "Nairobi", "Nairobi", "en-KE")),
];

/// A user agent and a screen.
#[rustfmt::skip]
pub const CLIENTS: Weighted<(&str, &str)> = &[
    (22, ("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36", "1920x1080")),
    (16, ("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36", "1512x982")),
    (15, ("Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1", "393x852")),
    (12, ("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36", "412x915")),
    (9, ("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Safari/605.1.15", "1440x900")),
    (7, ("Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:143.0) Gecko/20100101 Firefox/143.0", "2560x1440")),
    (6, ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", "1920x1080")),
    (7, ("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36 Edg/141.0.0.0", "1536x864")),
    (3, ("Mozilla/5.0 (iPad; CPU OS 17_7 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.7 Mobile/15E148 Safari/604.1", "820x1180")),
    (2, ("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36", "384x832")),
    (1, ("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36 OPR/122.0.0.0", "1366x768")),
    (1, ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36 Vivaldi/7.5.3735.58", "2560x1440")),
];
