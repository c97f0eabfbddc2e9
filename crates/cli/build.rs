//! Lists the dashboard's built files for release builds to embed. Debug builds read them from
//! disk instead, so that they neither need them nor compile again when they change.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    let dist = Path::new(&env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"))
        .join("../../web/dashboard/dist");
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some() {
        return;
    }
    println!("cargo::rerun-if-changed={}", dist.display());
    if !dist.join("index.html").exists() {
        println!("cargo::error=the dashboard is not built: run `make web` first");
        return;
    }
    let files = fs::read_dir(dist).expect("it holds index.html");
    let mut paths: Vec<_> = files.map(|file| file.expect("it can be listed").path()).collect();
    paths.sort();
    let mut list = String::new();
    for path in paths {
        let name = path.file_name().expect("it was listed");
        _ = write!(list, "({name:?}, include_bytes!({path:?})),");
    }
    let out = Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join("assets.rs");
    fs::write(out, format!("&[{list}]")).expect("OUT_DIR is writable");
}
