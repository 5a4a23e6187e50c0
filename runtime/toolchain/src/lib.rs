//! Turns source code into plugins. It knows nothing of agents, and nothing of the kernel, which uses it.

mod c;
mod disk;
pub mod kit;
mod language;
mod program;
mod project;
mod python;
mod qjs;
pub mod rust;
pub mod script;
mod script_project;
mod template;
mod world;

pub use language::{LANGUAGES, Language};
pub use project::{Build, Project, Scripts};
pub use script_project::write_declarations;
pub use template::Template;
