//! The numbered lines that one `read` shows, gathered from text that arrives in pieces.

pub const MAX_LINES: u64 = 2000;
const MAX_LINE_CHARS: usize = 2000;
const MAX_BYTES: usize = 50 << 10;

pub struct Window {
    pub first: u64,
    limit: u64,
    /// Spells the argument that starts at a line.
    starting_at: fn(u64) -> String,
    shown: String,
    shown_lines: u64,
    full: bool,
    /// How many lines have ended.
    ended: u64,
    /// Whether another has begun since.
    open: bool,
    /// As much of that one as can be shown, and a little more to tell that it was cut.
    line: String,
}

impl Window {
    /// `first` counts from 1.
    pub fn new(first: u64, limit: u64, starting_at: fn(u64) -> String) -> Self {
        let (shown, line) = Default::default();
        Self { first, limit, starting_at, shown, shown_lines: 0, full: false, ended: 0, open: false, line }
    }

    pub fn is_full(&self) -> bool {
        self.full
    }

    pub fn push(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            if self.wants_line() {
                let room = (4 * (MAX_LINE_CHARS + 2)).saturating_sub(self.line.len());
                self.line.push_str(&piece[..piece.ceil_char_boundary(room.min(piece.len()))]);
            }
            self.open = true;
            if piece.ends_with('\n') {
                self.end_line();
            }
        }
    }

    /// The lines and a footer. `whole` says that all of the file was pushed. The error is the
    /// number of lines in a file that ends before the window begins.
    pub fn finish(mut self, whole: bool) -> Result<String, u64> {
        if whole && self.open {
            self.end_line();
        }
        let (shown, first, total) = (self.shown, self.first, self.ended);
        let last = first + self.shown_lines - 1;
        let more = format!("Continue with {}.", (self.starting_at)(last + 1));
        match self.shown_lines {
            0 if first == 1 => Ok("(The file is empty.)".to_owned()),
            0 => Err(total),
            _ if !whole => Ok(format!("{shown}\n(Lines {first}-{last} of a large file. {more})")),
            _ if last < total => Ok(format!("{shown}\n(Lines {first}-{last} of {total}. {more})")),
            _ => Ok(format!("{shown}\n(End of file, at line {total}.)")),
        }
    }

    fn wants_line(&self) -> bool {
        !self.full && self.ended + 1 >= self.first
    }

    fn end_line(&mut self) {
        if self.wants_line() {
            let line = self.line.lines().next().unwrap_or_default();
            let number = self.ended + 1;
            let numbered = match line.char_indices().nth(MAX_LINE_CHARS) {
                Some((end, _)) => {
                    format!("{number}: {}… [line cut at {MAX_LINE_CHARS} characters]\n", &line[..end])
                }
                None => format!("{number}: {line}\n"),
            };
            let fits = self.shown.len() + numbered.len() <= MAX_BYTES;
            if fits {
                self.shown.push_str(&numbered);
                self.shown_lines += 1;
            }
            self.full = !fits || self.shown_lines == self.limit;
            self.line.clear();
        }
        self.ended += 1;
        self.open = false;
    }
}
