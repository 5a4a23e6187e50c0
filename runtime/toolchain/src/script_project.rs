//! Projects in TypeScript and JavaScript, which are one file of code each.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::script::Compiler;
use crate::{Build, Language, disk};

pub static TYPESCRIPT: Language = language("ts", &["typescript"], "plugin.ts");
pub static JAVASCRIPT: Language = language("js", &["javascript"], "plugin.js");

const fn language(name: &'static str, aliases: &'static [&'static str], file: &'static str) -> Language {
    Language { name, aliases, marker: file, source: file, toolchain: || Ok("built in".to_owned()), build }
}

fn build(build: &Build) -> Result<Vec<u8>> {
    let (file, compiler) = (build.project.language.source, (build.scripts)(build.cache)?);
    write_declarations(&compiler, &build.sdk()?)?;
    let path = build.project.folder.join(file);
    let source = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let packed = compiler.compile(&build.project.name()?, file, &source);
    let packed =
        packed.map_err(|all| anyhow!(all.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))?;
    Ok(packed.to_vec())
}

/// Puts `tenon.d.ts` among the unpacked SDKs, where a project's `tsconfig.json` finds it.
pub fn write_declarations(compiler: &Compiler, sdk: &Path) -> Result<()> {
    disk::replace(&sdk.join("tenon.d.ts"), compiler.declarations()?.as_bytes())
}
