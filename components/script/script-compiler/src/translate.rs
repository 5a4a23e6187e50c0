//! Checks the syntax and strips the types.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc_diagnostics::{Diagnostics, OxcDiagnostic};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{HelperLoaderMode, JsxRuntime, TransformOptions, Transformer};

use crate::uses::Uses;

pub struct Script {
    /// JavaScript.
    pub code: String,
    /// Fours of numbers, from 0: a line and column of `code`, then those of the source.
    pub map: String,
    pub uses: Uses,
}

pub fn translate(file: &str, source: &str) -> Result<Script, Vec<OxcDiagnostic>> {
    let is_typescript = matches!(file.to_ascii_lowercase().rsplit('.').next(), Some("ts" | "mts"));
    let language = if is_typescript { SourceType::ts().with_module(true) } else { SourceType::mjs() };
    let allocator = Allocator::default();
    let options =
        ParseOptions { parse_regular_expression: true, preserve_parens: false, ..Default::default() };
    let parsed = Parser::new(&allocator, source, language).with_options(options).parse();
    refuse(parsed.diagnostics)?;
    let mut program = parsed.program;
    let checked = SemanticBuilder::new().with_check_syntax_error(true).with_enum_eval(true).build(&program);
    refuse(checked.diagnostics)?;
    let scoping = checked.semantic.into_scoping();

    let mut options = TransformOptions::default();
    // Boa reads `using`, but disposes of nothing.
    options.env.es2026.explicit_resource_management = true;
    options.helper_loader.mode = HelperLoaderMode::External;
    let stripped =
        Transformer::new(&allocator, Path::new(file), &options).build_with_scoping(scoping, &mut program);
    refuse(stripped.diagnostics)?;

    let uses = Uses::of(&program, &stripped.scoping)?;
    if !parsed.module_record.exported_bindings.keys().any(|name| name.as_str() == "apply") {
        return Err(vec![OxcDiagnostic::error("a plugin needs `export function apply(ctx, config) { … }`")]);
    }
    let (code, map) = print(&program, file);
    Ok(Script { code, map, uses })
}

pub fn for_browser(file: &str, source: &str) -> Result<String, Vec<OxcDiagnostic>> {
    let allocator = Allocator::default();
    let language = SourceType::ts().with_module(true).with_jsx(file.ends_with(".tsx"));
    let parsed = Parser::new(&allocator, source, language).parse();
    refuse(parsed.diagnostics)?;
    let mut program = parsed.program;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();

    let mut options = TransformOptions::default();
    options.jsx.runtime = JsxRuntime::Classic;
    options.jsx.pragma = Some("h".into());
    options.typescript.jsx_pragma = "h".into();
    let transformer = Transformer::new(&allocator, Path::new(file), &options);
    refuse(transformer.build_with_scoping(scoping, &mut program).diagnostics)?;
    Ok(print(&program, file).0)
}

fn refuse(diagnostics: Diagnostics) -> Result<(), Vec<OxcDiagnostic>> {
    if diagnostics.has_errors() { Err(diagnostics.errors().cloned().collect()) } else { Ok(()) }
}

fn print(program: &Program, file: &str) -> (String, String) {
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(file.into()),
        indent_width: 0,
        ..Default::default()
    };
    let printed = Codegen::new().with_options(options).build(program);
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    let map = tokens
        .map(|it| {
            format!("{} {} {} {} ", it.get_dst_line(), it.get_dst_col(), it.get_src_line(), it.get_src_col())
        })
        .collect();
    (printed.code, map)
}
