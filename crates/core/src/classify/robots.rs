//! Tells programs from people by their user agent.

/// A user agent with one of these in it, in any letter case, is a bot's. One string, because a
/// list of them would need a relocation for each when the library loads.
const MARKS: &str = "\
bot|crawl|spider|slurp|scrap|archiver|fetch|preview|monitor|checker|validator|scan|indexer|\
webhook|favicon|mailto:|@gmail.|http://|https://|www.|headless|phantomjs|puppeteer|playwright|selenium|webdriver|cypress/|jsdom|\
prerender|lighthouse|pagespeed|gtmetrix|ptst/|pingdom|uptime|statuscake|site24x7|synthetic|\
newrelicpinger|checkly|nagios|check_http|zabbix|kube-probe|healthcheck|health-check|googlehc|\
blackbox|-google|google-|googleother|googleimageproxy|facebookexternalhit|\
facebookcatalog|meta-external|chatgpt-user|claude-user|claude-web|anthropic-ai|perplexity-user|\
mistralai-user|cohere-ai|embedly|iframely|vkshare|mastodon/|pleroma|misskey/|ahrefs|semrush|\
screaming frog|siteimprove|dataprovider|netcraft|ezooms|nutch|heritrix|httrack|qwantify|\
feedparser|feedburner|feedly|feedbin|newsblur|inoreader|netnewswire|miniflux|liferea|simplepie|\
rss|subscriber|zgrab|masscan|nmap|nikto|sqlmap|nuclei|censys|expanse|wpscan|python|aiohttp|\
httpclient|http-client|http_client|libwww|guzzle|postman|apachebench|wkhtmlto|wordpress/";

/// As [`MARKS`], for names that mean a program only at the start.
const OPENINGS: &str = "\
curl|wget|java/|php|ruby|perl|lwp|axios/|node|undici|got |deno/|bun/|httpie|reqwest|faraday|\
insomnia/|k6/|whatsapp/|chef |puppet|portscout|ansible";

/// Phones and apps whose names hold a mark.
const INNOCENT: &str = "cubot|botim|abbott|google-tr|channel/google-";

pub fn is_bot(user_agent: &str) -> bool {
    let mut agent = user_agent.to_ascii_lowercase();
    for name in INNOCENT.split('|') {
        if agent.contains(name) {
            agent = agent.replace(name, " ");
        }
    }
    // No browser has called itself "compatible" since these two.
    let is_imitation =
        agent.contains("compatible") && !agent.contains("msie") && !agent.contains("konqueror");
    is_imitation
        || OPENINGS.split('|').any(|name| agent.starts_with(name))
        || MARKS.split('|').any(|mark| agent.contains(mark))
}
