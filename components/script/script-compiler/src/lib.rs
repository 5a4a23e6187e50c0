//! Reads a script plugin without running it, and writes the sections that make the engine that plugin.

mod literal;
mod manifest;
mod names;
mod translate;
mod uses;

use oxc_diagnostics::OxcDiagnostic;

wit_bindgen::generate!({ path: "../../../runtime/toolchain/wit" });

const MAX_DIAGNOSTICS: usize = 10;

struct FrontEnd;

export!(FrontEnd);

impl Guest for FrontEnd {
    fn translate(name: String, file: String, source: String) -> Result<Vec<Section>, Vec<Diagnostic>> {
        let source = source.trim_start_matches('\u{feff}');
        let script = translate::translate(&file, source).map_err(|errors| report(&errors, &file, source))?;
        Ok(manifest::sections(&name, &file, script))
    }

    fn strip_types(file: String, source: String) -> Result<String, Vec<Diagnostic>> {
        translate::for_browser(&file, &source).map_err(|errors| report(&errors, &file, &source))
    }

    fn declarations() -> String {
        let written = include_str!("../../../../guest-sdk/typescript/sdk.d.ts");
        [written, include_str!(concat!(env!("OUT_DIR"), "/agent.d.ts"))].concat()
    }
}

fn report(errors: &[OxcDiagnostic], file: &str, source: &str) -> Vec<Diagnostic> {
    errors.iter().take(MAX_DIAGNOSTICS).map(|error| locate(error, file, source)).collect()
}

fn locate(error: &OxcDiagnostic, file: &str, source: &str) -> Diagnostic {
    // Of two labels, as for a name that is declared twice, the later is the mistake.
    let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    let (line, column) = label.map_or((0, 0), |label| {
        let before = &source[..source.floor_char_boundary(label.offset() as usize)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() as u32 + 1, last_line.chars().count() as u32 + 1)
    });
    let message = match &error.help {
        Some(help) => format!("{}. {help}", error.message.trim_end_matches('.')),
        None => error.message.to_string(),
    };
    Diagnostic { file: file.to_owned(), line, column, message }
}
