//! The footfall program.

mod database;
mod serve;

use std::process::ExitCode;

use clap::Parser;

/// Web analytics inside PostgreSQL.
#[derive(Parser)]
#[command(name = "footfall", version)]
enum Command {
    /// Collect beacons, and serve the tracker and the dashboard
    Serve(serve::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Serve(options) => serve::run(options).await,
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
