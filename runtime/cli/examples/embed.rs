//! Does one task in each of several folders at once, inside this process, and prints the events:
//!
//!     cargo run --release --example embed -- "fix the failing test" ../one ../other

use std::io::{BufRead, BufReader};
use std::thread;

use anyhow::{Context, Result, ensure};
use tenon::Tenon;

fn main() -> Result<()> {
    let tenon = Tenon::init();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (task, folders) = arguments.split_first().context("give a task, then the folders to do it in")?;
    thread::scope(|threads| {
        let runs: Vec<_> =
            folders.iter().map(|folder| threads.spawn(|| work(&tenon, folder, task))).collect();
        runs.into_iter().try_for_each(|run| run.join().expect("no run panics"))
    })
}

fn work(tenon: &Tenon, folder: &str, task: &str) -> Result<()> {
    let mut run = tenon.start(folder, &["run", "--json", "--", task])?;
    for line in BufReader::new(run.output.take().context("it is there at first")?).lines() {
        println!("{folder}: {}", line?);
    }
    ensure!(run.wait()? == 0, "the task was not completed in {folder}");
    Ok(())
}
