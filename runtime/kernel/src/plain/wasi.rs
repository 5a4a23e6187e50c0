//! The host's side of one call to a plain component: WASI, as far as the row's grants reach.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tenon_os::{Ceiling, Error, Result};
use wasmtime::component::Resource;
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::{cli, filesystem, sockets};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsCtxView, WasiSocketsView};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::fiber::{Fiber, Limits, Meter, Printed};
use crate::grants;
use crate::scope::Scope;
use crate::shared::Core;

const MAX_DENIALS: usize = 8;
/// Each may be a file descriptor, and the whole process has only so many.
const MAX_HANDLES: usize = 256;

pub struct Wasi {
    pub authority: Authority,
    pub printed: Printed,
    pub table: ResourceTable,
    /// Where each folder that it has opened is, by its descriptor. The workspace is left out.
    pub folders: HashMap<u32, PathBuf>,
    /// Where its relative paths start.
    start: PathBuf,
    context: WasiCtx,
    http: WasiHttpCtx,
    limits: Limits,
    read_environment: bool,
}

/// What the call may do, and what it has been refused.
pub struct Authority {
    pub core: Arc<Core>,
    pub fiber: Arc<Fiber>,
    pub ceiling: Arc<Ceiling>,
    denials: BTreeSet<String>,
}

impl Authority {
    pub fn note(&mut self, denial: &Error) {
        if self.denials.len() < MAX_DENIALS {
            self.denials.insert(denial.to_string());
        }
    }
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Wasi>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    filesystem::preopens::add_to_linker::<_, HasSelf<Wasi>>(&mut linker, |wasi| wasi)?;
    filesystem::types::add_to_linker::<_, HasSelf<Wasi>>(&mut linker, |wasi| wasi)?;
    cli::environment::add_to_linker::<_, HasSelf<Wasi>>(&mut linker, |wasi| wasi)?;
    sockets::tcp_create_socket::add_to_linker::<_, WasiSockets>(&mut linker, Wasi::refused_sockets)?;
    sockets::udp_create_socket::add_to_linker::<_, WasiSockets>(&mut linker, Wasi::refused_sockets)?;
    sockets::ip_name_lookup::add_to_linker::<_, WasiSockets>(&mut linker, Wasi::refused_sockets)?;
    Ok(linker)
}

impl Wasi {
    pub fn store(
        core: &Arc<Core>,
        fiber: &Arc<Fiber>,
        scope: &Scope,
        meter: &Arc<Meter>,
    ) -> Result<Store<Self>> {
        let (budget, printed) = (fiber.row.budget, Printed::new(&fiber.row.id));
        let mut context = printed.wasi();
        // Even with no grant, or its C library would answer "not found" without asking the host.
        let (workspace, start) = (&scope.ceiling.workspace, start_of(&scope.ceiling).to_owned());
        for (folder, name) in [(&start, "."), (workspace, &workspace.to_string_lossy())] {
            context.preopened_dir(folder, name, FsPerms::ReadOnly).map_err(|error| {
                Error::failed("FS_IO", format!("cannot open the folder {}: {error}", folder.display()))
            })?;
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES.min(budget.handles as usize));
        let (ceiling, denials) = (scope.ceiling.clone(), BTreeSet::new());
        let wasi = Self {
            authority: Authority { core: core.clone(), fiber: fiber.clone(), ceiling, denials },
            printed,
            table,
            folders: HashMap::new(),
            start,
            context: context.build(),
            http: WasiHttpCtx::new(),
            limits: Limits::new(budget.memory_mb),
            read_environment: false,
        };
        let (mut store, meter) = (Store::new(&core.engine, wasi), meter.clone());
        store.limiter(|wasi| &mut wasi.limits);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| meter.tick(budget.cpu_ms));
        Ok(store)
    }

    /// WASI hands over the whole environment at once, and runtimes read it as they start. So only
    /// the words of a failure can show that a variable was missed.
    pub fn denials(&self, failure: Option<&Value>) -> Vec<String> {
        let Authority { fiber, denials, .. } = &self.authority;
        let missed =
            failure.filter(|failure| self.read_environment && speaks_of_a_variable(&failure.to_string()));
        let variables = missed.map(|_| {
            fiber.denial("read environment variables beyond those granted", "allow: { env: [NAME] }")
        });
        denials.iter().cloned().chain(variables.map(|denial| denial.to_string())).collect()
    }

    /// The context allows no socket. This adds the reason.
    fn refused_sockets(&mut self) -> WasiSocketsCtxView<'_> {
        self.authority.note(&Error::Denied(format!(
            "plugin `{}` may not use sockets, which no grant allows; it can reach the network only \
             through wasi:http, under grants: {{ http: [ORIGIN] }}",
            self.authority.fiber.row.id
        )));
        self.sockets()
    }
}

/// The working directory, if it is in the workspace, which is all that a plain component sees.
fn start_of(ceiling: &Ceiling) -> &Path {
    let resolved = tenon_os::files::resolve(ceiling, ".").map(PathBuf::from);
    let is_inside = resolved.is_ok_and(|it| it == ceiling.directory() && it.starts_with(&ceiling.workspace));
    if is_inside { ceiling.directory() } else { &ceiling.workspace }
}

impl filesystem::preopens::Host for Wasi {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let folders = self.filesystem().get_directories()?;
        for (start, _) in folders.iter().filter(|(_, name)| name == ".") {
            self.folders.insert(start.rep(), self.start.clone());
        }
        Ok(folders)
    }
}

fn speaks_of_a_variable(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_shouted =
        |word: &str| word.starts_with(|c: char| c.is_ascii_uppercase()) && word == word.to_ascii_uppercase();
    words.any(|word| {
        word.to_ascii_lowercase().starts_with("environ") || (word.contains('_') && is_shouted(word))
    })
}

impl WasiView for Wasi {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.context, table: &mut self.table }
    }
}

impl WasiHttpView for Wasi {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.authority, table: &mut self.table, ctx: &mut self.http }
    }
}

impl cli::environment::Host for Wasi {
    /// A variable that some row binds as a secret stays in the host, whatever is granted.
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        let Authority { core, fiber, .. } = &self.authority;
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| grants::allows(&fiber.row.grants, "env", name));
        let variables = variables.filter(|(name, _)| !core.secret_names.lock().contains(name)).collect();
        self.read_environment = true;
        Ok(variables)
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(self.start.to_str().map(str::to_owned))
    }
}
