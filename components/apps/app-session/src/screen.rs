//! Printing. A log holds whatever a model or a tool wrote, so none of it reaches a terminal raw.

use serde_json::Value;
use tenon_app::{json_line, printable};
use tenon_sdk::Result;
use tenon_sdk::console::{self, Channel};

const MAX_WRITE_BYTES: usize = 1 << 20;

pub async fn print(text: &str) -> Result<()> {
    print_raw(&printable(text)).await
}

pub async fn print_json(value: &Value) -> Result<()> {
    print_raw(&json_line(&value.to_string())).await
}

pub async fn print_raw(mut text: &str) -> Result<()> {
    while !text.is_empty() {
        let (now, later) = text.split_at(text.floor_char_boundary(MAX_WRITE_BYTES));
        console::write(Channel::Stdout, now.into()).await?;
        text = later;
    }
    Ok(())
}

/// A line on standard error, whose loss stops nothing.
pub async fn remark(text: &str) {
    console::write(Channel::Stderr, printable(text) + "\n").await.ok();
}

/// Pads each column but the last to its widest cell.
pub fn table(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).flat_map(|(cell, &width)| {
            cell.chars().chain(std::iter::repeat_n(' ', width + 2 - cell.chars().count()))
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn cells<const N: usize>(values: [&dyn ToString; N]) -> Vec<String> {
    values.map(ToString::to_string).into()
}
