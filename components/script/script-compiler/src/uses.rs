//! What a script listens to, provides and calls, read off its text. This confers nothing: what is
//! missed here is denied when the script runs, and what is found still needs its grant.

use std::collections::{BTreeMap, BTreeSet};

use oxc_ast::ast::{
    BindingPattern, CallExpression, Declaration, ExportAllDeclaration, ExportDeclaration,
    ExportFromDeclaration, Expression, FormalParameters, IdentifierName, IdentifierReference,
    ImportDeclaration, ImportExpression, MemberExpression, Program, Statement, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_diagnostics::OxcDiagnostic;
use oxc_semantic::Scoping;
use oxc_span::{GetSpan, Span};

use crate::literal;
use crate::manifest::Declared;
use crate::names::{self, INTERFACES, SHORTCUTS};

#[derive(Default)]
pub struct Uses {
    pub imports: BTreeSet<&'static str>,
    /// Each interface, by how the script spells it.
    pub exports: BTreeMap<String, &'static str>,
    /// How often `fetch` is named, and the origin of each call that spells one out.
    pub fetches: usize,
    pub origins: Vec<String>,
    pub declared: Declared,
}

impl Uses {
    pub fn of(program: &Program, scoping: &Scoping) -> Result<Self, Vec<OxcDiagnostic>> {
        let mut reader = Reader {
            scoping,
            context: "ctx".to_owned(),
            taken_apart: BTreeMap::new(),
            properties: BTreeSet::new(),
            uses: Self::default(),
            errors: Vec::new(),
        };
        for statement in &program.body {
            if let Statement::ExportDeclaration(export) = statement {
                reader.read_export(export);
            }
        }
        reader.visit_program(program);
        for member in std::mem::take(&mut reader.taken_apart).into_values() {
            for function in reader.properties.clone() {
                reader.note_call(&member, &function);
            }
        }
        if reader.errors.is_empty() { Ok(reader.uses) } else { Err(reader.errors) }
    }
}

struct Reader<'s> {
    scoping: &'s Scoping,
    /// What `apply` calls its first parameter. Anything named `ctx` counts as well.
    context: String,
    /// Members of the context that are used as values, by the name that each then goes by. Any
    /// property that the script names may be a function of theirs.
    taken_apart: BTreeMap<String, String>,
    properties: BTreeSet<String>,
    uses: Uses,
    errors: Vec<OxcDiagnostic>,
}

impl Reader<'_> {
    fn read_export(&mut self, export: &ExportDeclaration) {
        match &export.declaration {
            Declaration::FunctionDeclaration(it) if it.name().is_some_and(|name| name == "apply") => {
                self.read_apply(&it.params);
            }
            Declaration::VariableDeclaration(variables) => {
                for VariableDeclarator { id, init, .. } in &variables.declarations {
                    match (id.get_identifier_name().as_deref(), init) {
                        (Some("apply"), Some(Expression::ArrowFunctionExpression(it))) => {
                            self.read_apply(&it.params)
                        }
                        (Some("apply"), Some(Expression::FunctionExpression(it))) => {
                            self.read_apply(&it.params)
                        }
                        (Some("manifest"), Some(value)) => self.read_manifest(value),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn read_apply(&mut self, params: &FormalParameters) {
        let Some(first) = params.items.first() else { return };
        match first.pattern.get_identifier_name() {
            Some(name) => self.context = name.to_string(),
            None => self.take_apart(&first.pattern),
        }
    }

    fn read_manifest(&mut self, value: &Expression) {
        let json = literal::json(value)
            .ok_or("write it out, as texts, whole numbers, arrays and objects".to_owned());
        let declared = json.and_then(|json| serde_json::from_value(json).map_err(|error| error.to_string()));
        let declared = declared.and_then(|declared: Declared| {
            let unknown = |name: &&String| {
                !INTERFACES.iter().any(|it| names::qualified(it.name) == names::qualified(name))
            };
            match declared.import.iter().chain(&declared.optional).find(unknown) {
                Some(name) => Err(format!("no interface is named `{name}`")),
                None => Ok(declared),
            }
        });
        match declared {
            Ok(declared) => self.uses.declared = declared,
            Err(why) => self.refuse(value.span(), format!("`manifest` is invalid: {why}")),
        }
    }

    fn take_apart(&mut self, pattern: &BindingPattern) {
        let BindingPattern::ObjectPattern(object) = pattern else { return };
        for property in &object.properties {
            let Some(member) = property.key.static_name() else { continue };
            let alias =
                property.value.get_identifier_name().map_or(member.to_string(), |name| name.to_string());
            self.taken_apart.insert(alias, member.into_owned());
        }
    }

    fn is_context(&self, expression: &Expression) -> bool {
        let name = match expression {
            Expression::Identifier(identifier) => Some(identifier.name.as_str()),
            Expression::PrivateFieldExpression(member) => Some(member.field.name.as_str()),
            other => other.as_member_expression().and_then(MemberExpression::static_property_name),
        };
        name.is_some_and(|name| name == "ctx" || name == self.context)
    }

    /// `fs`, for `ctx.fs`.
    fn member_of_context<'a>(&self, member: &MemberExpression<'a>) -> Option<&'a str> {
        member.static_property_name().filter(|_| self.is_context(member.object()))
    }

    fn is_fetch(&self, identifier: &IdentifierReference) -> bool {
        let reference = identifier.reference_id.get().map(|id| self.scoping.get_reference(id));
        identifier.name == "fetch" && reference.is_some_and(|reference| reference.symbol_id().is_none())
    }

    fn note_call(&mut self, member: &str, function: &str) {
        let interface =
            INTERFACES.iter().find(|it| it.property == member && it.functions.contains(&function));
        self.uses.imports.extend(interface.map(|interface| interface.name));
        for (.., import, export) in SHORTCUTS.iter().filter(|it| (it.0, it.1) == (member, function)) {
            self.uses.imports.insert(import);
            self.uses.exports.extend(export.map(|name| (name.to_owned(), name)));
        }
    }

    fn note_export(&mut self, verb: &str, span: Span, argument: Option<&Expression>) {
        let Some(spelling) = argument.and_then(literal::text) else {
            return self.refuse(span, format!("write out the name that `ctx.{verb}` is given, in quotes"));
        };
        match names::find(&spelling).filter(|interface| interface.is_event || verb == "provide") {
            Some(interface) => drop(self.uses.exports.insert(spelling, interface.name)),
            None => {
                let known = INTERFACES.iter().filter(|interface| interface.is_event == (verb == "on"));
                let known = known.map(|interface| interface.name).collect::<Vec<_>>().join(", ");
                self.refuse(span, format!("`ctx.{verb}` does not know `{spelling}`; use one of: {known}"));
            }
        }
    }

    fn refuse_import(&mut self, span: Span) {
        self.refuse(span, "a script is one file, with no modules or Node APIs to import".into());
    }

    fn refuse(&mut self, span: Span, message: String) {
        self.errors.push(OxcDiagnostic::error(message).with_label(span));
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let first = call.arguments.first().and_then(|argument| argument.as_expression());
        let member = match &call.callee {
            Expression::Identifier(identifier) if self.is_fetch(identifier) => {
                self.uses.origins.extend(first.and_then(literal::origin));
                None
            }
            Expression::Identifier(identifier) => self.taken_apart.get(identifier.name.as_str()).cloned(),
            callee => {
                callee.as_member_expression().and_then(|it| self.member_of_context(it)).map(str::to_owned)
            }
        };
        if let Some(verb @ ("on" | "provide")) = member.as_deref() {
            self.note_export(verb, first.map_or(call.span, GetSpan::span), first);
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let inner = member.object().as_member_expression().and_then(|inner| self.member_of_context(inner));
        if let (Some(inner), Some(function)) = (inner, member.static_property_name()) {
            return self.note_call(inner, function);
        }
        if let Some(name) = self.member_of_context(member) {
            self.taken_apart.insert(format!("ctx.{name}"), name.to_owned());
        }
        self.uses.fetches += usize::from(member.is_specific_member_access("globalThis", "fetch"));
        walk::walk_member_expression(self, member);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        if declarator.init.as_ref().is_some_and(|value| self.is_context(value)) {
            self.take_apart(&declarator.id);
        }
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_identifier_name(&mut self, property: &IdentifierName<'a>) {
        self.properties.insert(property.name.to_string());
    }

    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.uses.fetches += usize::from(self.is_fetch(identifier));
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        self.refuse_import(import.span);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.refuse_import(import.span);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.refuse_import(export.span);
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.refuse_import(export.span);
    }
}
