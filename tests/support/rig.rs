//! A user's machine in miniature: a home, a workspace, an environment and a scripted model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Log, Model, Run, Running, Script, log, tools};

pub struct Rig {
    /// The base URL of every enabled provider points here. Only `deepseek` has a key.
    pub model: Model,
    /// Holds the folders below. A file directly in it is outside all of them.
    pub root: PathBuf,
    pub workspace: PathBuf,
    /// `TENON_HOME`.
    pub home: PathBuf,
    /// `HOME`.
    pub user_home: PathBuf,
    /// `TMPDIR`.
    pub temp: PathBuf,
    environment: BTreeMap<String, OsString>,
    patches: Vec<PathBuf>,
    _folder: TempDir,
}

impl Rig {
    pub const API_KEY: &str = "sk-scripted-4f1c9a";

    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("rig-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [workspace, home, user_home, temp] = ["workspace", "state", "user", "tmp"].map(|name| {
            fs::create_dir(root.join(name)).unwrap();
            root.join(name)
        });
        let model = Model::start();
        let environment = [
            ("PATH", tools::search_path()),
            ("LANG", "C.UTF-8".into()),
            ("HOME", user_home.clone().into()),
            ("TMPDIR", temp.clone().into()),
            ("TENON_HOME", home.clone().into()),
            ("DEEPSEEK_API_KEY", Self::API_KEY.into()),
            ("DEEPSEEK_BASE_URL", model.url().into()),
            ("ANTHROPIC_BASE_URL", model.url().into()),
            ("OPENAI_BASE_URL", model.url().into()),
        ];
        let environment = environment.map(|(name, value)| (name.to_owned(), value)).into();
        Self {
            model,
            root,
            workspace,
            home,
            user_home,
            temp,
            environment,
            patches: Vec::new(),
            _folder: folder,
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.environment.remove(name);
        self
    }

    /// Passes `yaml` to every run as a `--patch`, from `patch-<n>.yml` in the root.
    pub fn patch(mut self, yaml: &str) -> Self {
        let path = self.write(self.root.join(format!("patch-{}.yml", self.patches.len() + 1)), yaml);
        self.patches.push(path);
        self
    }

    /// Makes missing folders. Here and below, a relative path starts at the workspace.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.workspace.join(path)
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8(self.read_bytes(path)).unwrap()
    }

    pub fn read_bytes(&self, path: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(path);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    /// `tenon run TASK` against `script`.
    #[track_caller]
    pub fn ask(&self, script: Script, task: &str) -> Run {
        self.script(script).run(&["run", task])
    }

    /// Sets what the model answers next.
    pub fn script(&self, script: Script) -> &Self {
        self.model.follow(script);
        self
    }

    /// Runs `tenon` to its end, with standard input empty.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.start(self.command(arguments).stdin(Stdio::null())).finish()
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running<'_> {
        self.start(&mut self.command(arguments))
    }

    /// Starts a command from [`Rig::command`] or [`Rig::program`].
    pub fn start(&self, command: &mut Command) -> Running<'_> {
        Running::start(command, &self.model)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_tenon"));
        for patch in &self.patches {
            command.arg("--patch").arg(patch);
        }
        command.args(arguments);
        command
    }

    /// Any program, in the workspace and the environment of this rig, with all three streams piped.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.workspace).env_clear().envs(&self.environment);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn log_files(&self) -> Vec<PathBuf> {
        log::files_under(&self.home.join("sessions"))
    }

    /// The oldest first.
    pub fn logs(&self) -> Vec<Log> {
        let mut logs: Vec<_> = self.log_files().iter().map(|path| Log::read(path)).collect();
        logs.sort_by_key(|log| log.header["createdAt"].as_u64());
        logs
    }

    /// The log of the only session.
    #[track_caller]
    pub fn log(&self) -> Log {
        let mut logs = self.logs();
        assert_eq!(logs.len(), 1, "expected exactly one session");
        logs.remove(0)
    }
}
