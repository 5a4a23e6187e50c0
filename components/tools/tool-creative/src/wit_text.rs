//! The interfaces of the WIT that Tenon was built with, as their source.

const FILES: &[&str] = include!(concat!(env!("OUT_DIR"), "/wit_files.rs"));

pub struct Interface {
    /// Such as `tenon:agent/fs`.
    pub name: String,
    /// With its comment.
    pub text: &'static str,
}

impl Interface {
    /// The first sentence of its comment.
    pub fn summary(&self) -> String {
        let comment: Vec<_> = self.text.lines().map_while(|line| line.strip_prefix("///")).collect();
        let comment = comment.concat();
        comment.split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
    }
}

/// Only a top-level item closes its brace at the start of a line.
pub fn all() -> Vec<Interface> {
    let mut interfaces = Vec::new();
    for file in FILES {
        let (package, items) = match file.split_once("package ").and_then(|(_, rest)| rest.split_once(";\n"))
        {
            Some((package, items)) => (package.split('@').next().unwrap_or(package), items),
            None => continue,
        };
        for text in items.split_inclusive("\n}\n").map(str::trim) {
            let declared = text.lines().find_map(|line| line.strip_prefix("interface ")?.split(' ').next());
            interfaces.extend(declared.map(|name| Interface { name: format!("{package}/{name}"), text }));
        }
    }
    interfaces
}
