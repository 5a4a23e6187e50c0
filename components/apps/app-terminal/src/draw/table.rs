//! A Markdown table, in columns if they fit and otherwise as one record after another.

use pulldown_cmark::Alignment;

use super::text::{Line, Style};

const GAP: usize = 2;
/// Text that is wrapped narrower than this is harder to read than records are.
const NARROWEST: usize = 10;

pub struct Table {
    alignments: Vec<Alignment>,
    /// Row by row, the heading first.
    cells: Vec<Line>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn push(&mut self, cell: Line) {
        self.cells.push(cell);
    }

    pub fn render(&self, columns: usize) -> Vec<Line> {
        let mut rows = self.cells.chunks(self.alignments.len().max(1));
        let heading = rows.next().unwrap_or_default();
        let Some(widths) = self.widths(columns) else {
            let field = |(name, cell): (&Line, &Line)| {
                name.clone().with(": ", Style::DIM).then(cell.clone()).wrap(columns)
            };
            let records = rows.map(|row| heading.iter().zip(row).flat_map(field).collect::<Vec<_>>());
            return records.collect::<Vec<_>>().join(&Line::default());
        };
        let rule: Vec<_> = widths.iter().map(|&width| Line::of(&"─".repeat(width), Style::DIM)).collect();
        [heading, &rule].into_iter().chain(rows).flat_map(|row| self.row(row, &widths)).collect()
    }

    /// Narrows the widest column until all fit.
    fn widths(&self, columns: usize) -> Option<Vec<usize>> {
        let count = self.alignments.len();
        let widest = |index| self.cells.iter().skip(index).step_by(count).map(Line::width).max();
        let mut widths: Vec<_> = (0..count).map(|index| widest(index).unwrap_or(0).min(columns)).collect();
        while widths.iter().map(|width| width + GAP).sum::<usize>() > columns + GAP {
            *widths.iter_mut().max().filter(|width| **width > NARROWEST)? -= 1;
        }
        Some(widths)
    }

    fn row(&self, cells: &[Line], widths: &[usize]) -> Vec<Line> {
        let (mut lines, mut left) = (Vec::<Line>::new(), 0);
        for ((cell, &width), alignment) in cells.iter().zip(widths).zip(&self.alignments) {
            let parts = cell.wrap(width);
            lines.resize(lines.len().max(parts.len()), Line::default());
            for (line, part) in lines.iter_mut().zip(parts) {
                let spare = width.saturating_sub(part.width());
                let indent = match alignment {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                *line = std::mem::take(line).padded(left + indent).then(part);
            }
            left += width + GAP;
        }
        lines
    }
}
