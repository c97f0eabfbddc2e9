//! The footfall program.

mod dashboard;
mod database;
mod export;
mod import;
mod serve;

use std::process::ExitCode;

use clap::Parser;

/// Web analytics inside PostgreSQL.
#[derive(Parser)]
#[command(name = "footfall", version)]
enum Command {
    /// Collect beacons, and serve the tracker and the dashboard
    Serve(serve::Options),
    /// Print a link with which a user of the dashboard sets a new password
    ResetLink(dashboard::links::ResetOptions),
    /// Record access logs, files of hits, and other products' history
    Import(import::Options),
    /// Write a site's hits as CSV or JSON Lines
    Export(export::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Serve(options) => serve::run(options).await,
        Command::ResetLink(options) => dashboard::links::print_reset(options).await,
        Command::Import(options) => import::run(options).await,
        Command::Export(options) => export::run(options).await,
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("footfall: {}", database::describe(&error));
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_options_agree_with_each_other() {
    <Command as clap::CommandFactory>::command().debug_assert();
}
