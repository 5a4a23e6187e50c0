//! Builds each language's examples once, outside the checkout, for all the tests to share.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{fs, os, panic};

use crate::support::{Rig, assert_contains};

pub struct Language {
    pub name: &'static str,
    /// The name and text of the file of tools that is added to the example `define`.
    pub probes: (&'static str, &'static str),
    /// Files of that example, each with a text and its replacement, which bring the probes in.
    edits: &'static [(&'static str, &'static str, &'static str)],
    /// `None` if the build failed, which is then not tried again.
    examples: OnceLock<Option<Examples>>,
}

pub struct Examples {
    pub glossary: PathBuf,
    pub define: PathBuf,
}

pub static PYTHON: Language = Language {
    name: "python",
    probes: ("probes.py", include_str!("probes/probes.py")),
    edits: &[
        ("plugin.py", "import tenon\n", "import probes, tenon\n"),
        ("wit/world.wit", "world plugin {", "world plugin { import tenon:agent/tools@0.1.0;"),
        ("patch.yml", "import: [acme:", "import: [tenon:agent/tools, acme:"),
    ],
    examples: OnceLock::new(),
};

pub static C: Language = Language {
    name: "c",
    probes: ("probes.c", include_str!("probes/probes.c")),
    edits: &[(
        "plugin.c",
        "return tenon_ready();",
        "tenon_step add_probes(const char *); return add_probes(config);",
    )],
    examples: OnceLock::new(),
};

pub static QJS: Language = Language {
    name: "qjs",
    probes: ("probes.mjs", include_str!("probes/probes.mjs")),
    edits: &[(
        "plugin.mjs",
        "export async function activate() {",
        "import { addProbes } from './probes.mjs'; export async function activate(config) { await addProbes(config);",
    )],
    examples: OnceLock::new(),
};

/// Holds the components and their machine code. An earlier run's are removed.
static SHELF: LazyLock<PathBuf> = LazyLock::new(|| {
    let shelf = Path::new(env!("CARGO_TARGET_TMPDIR")).join("languages");
    let _ = fs::remove_dir_all(&shelf);
    fs::create_dir_all(shelf.join("cache")).unwrap();
    shelf
});

/// A rig that compiles nothing that another has.
pub fn rig() -> Rig {
    let rig = Rig::new();
    os::unix::fs::symlink(SHELF.join("cache"), rig.home.join("cache")).unwrap();
    rig
}

/// A rig with the project `hello`.
pub fn project(language: &Language) -> Rig {
    let rig = rig();
    rig.plugin(&["new", "hello", "--lang", language.name]).assert_code(0);
    rig
}

#[track_caller]
pub fn edit(rig: &Rig, path: &str, old: &str, new: &str) {
    let text = rig.read(path);
    assert_contains(&text, old);
    rig.write(path, text.replace(old, new));
}

impl Language {
    /// Both have passed their own `tests.yml`, `define` with the glossary in C.
    pub fn examples(&self) -> &Examples {
        let built = self.examples.get_or_init(|| panic::catch_unwind(|| self.build_examples()).ok());
        built.as_ref().expect("the examples failed; the test that first needed them says why")
    }

    fn build_examples(&self) -> Examples {
        let rig = rig();
        for example in ["glossary", "define"] {
            rig.plugin(&["new", example, "--lang", self.name, "--example", example]).assert_code(0);
        }
        rig.write(format!("define/{}", self.probes.0), self.probes.1);
        for (file, old, new) in self.edits {
            edit(&rig, &format!("define/{file}"), old, new);
        }
        let [glossary, define] = ["glossary", "define"].map(|example| {
            if example == "define" && self.name != C.name {
                fs::copy(&C.examples().glossary, rig.path("glossary/plugin.wasm")).unwrap();
            }
            rig.plugin(&["test", example]).assert_code(0);
            let kept = SHELF.join(format!("{}-{example}.wasm", self.name));
            fs::copy(rig.path(example).join("plugin.wasm"), &kept).unwrap();
            kept
        });
        Examples { glossary, define }
    }
}
