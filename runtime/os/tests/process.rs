//! Commands in real sandboxes. A sandbox is this program started again, so it needs its own `main`.

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tenon_os::Ceiling;
use tenon_os::process::{Child, Command, Ending, Input, Output, Sandboxes, Signal};

macro_rules! run {
    ($($test:ident),* $(,)?) => {$(
        println!("test {}", stringify!($test));
        tokio::time::timeout(Duration::from_secs(60), $test(Place::new())).await.expect("the test hung");
    )*};
}

fn main() {
    tenon_os::sandbox::serve_if_requested();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        if std::env::args().any(|argument| argument == BLOCKED) {
            run![a_seal_holds_under_landlock_alone, a_terminal_works_under_landlock_alone];
            return;
        }
        run![
            streams_and_endings_are_kept_apart,
            a_command_that_cannot_start_says_why,
            piped_input_arrives_whole_and_ends,
            a_signal_reaches_the_commands_group,
            a_terminal_has_a_size_a_name_and_a_foreground,
            compartments_do_not_see_each_other,
            only_writable_folders_change,
            a_read_only_ceiling_still_has_scratch_space,
            guarded_paths_hold_when_they_appear_or_are_replaced,
            the_background_cannot_plant_a_protected_path_but_the_user_can,
            the_hosts_sockets_are_out_of_reach,
            an_open_network_reaches_the_host,
            commands_reach_each_others_unix_sockets,
            killing_ends_the_whole_tree_and_no_other,
            dropping_kills_a_running_command,
            the_background_may_print_until_the_sandbox_closes,
            a_command_that_kills_its_keeper_dies_too,
            unconfined_commands_write_anywhere_and_are_cleaned_up,
            a_sealed_command_sees_only_what_is_named,
            a_sealed_compiler_builds_but_includes_nothing_from_outside,
        ];
        run_again_with_namespaces_blocked();
    });
}

const BLOCKED: &str = "--namespaces-are-blocked";

fn run_again_with_namespaces_blocked() {
    let block = r#"echo 0 >/proc/sys/user/max_user_namespaces && exec "$@""#;
    let mut again = std::process::Command::new("unshare");
    again.args(["-Ur", "sh", "-c", block, "sh"]).arg(std::env::current_exe().unwrap()).arg(BLOCKED);
    assert!(again.status().unwrap().success());
}

struct Place {
    sandboxes: Sandboxes,
    ceiling: Ceiling,
    root: PathBuf,
    _folder: TempDir,
}

impl Place {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (workspace, temp) = (root.join("work"), root.join("temp"));
        fs::create_dir(&workspace).unwrap();
        let writable = vec![workspace.clone(), temp.clone()];
        let ceiling = Ceiling { workspace, temp, writable, ..Ceiling::default() };
        Self { sandboxes: Sandboxes::default(), ceiling, root, _folder: folder }
    }

    async fn spawn(&self, script: &str) -> Child {
        self.sandboxes.spawn(&self.ceiling, bash(script), &[]).await.unwrap()
    }

    /// Starts a script and waits for its first output.
    async fn start(&self, script: &str) -> Child {
        let child = self.spawn(script).await;
        assert!(matches!(child.next().await.unwrap(), Output::Stdout(_)));
        child
    }

    async fn run(&self, script: &str) -> (String, String, Ending) {
        finish(&self.spawn(script).await).await
    }

    async fn allows(&self, script: &str) {
        let (_, stderr, ending) = self.run(script).await;
        assert_eq!(ending, Ending::Code(0), "{script}: {stderr}");
    }

    async fn refuses(&self, script: &str, reason: &str) {
        let (_, stderr, ending) = self.run(script).await;
        assert!(ending != Ending::Code(0) && stderr.contains(reason), "{script}: {ending:?} {stderr}");
    }

    /// Whether anything still holds the lock that [`LOCK`] took.
    fn is_alive(&self) -> bool {
        fs::File::open(self.ceiling.workspace.join("lock")).unwrap().try_lock().is_err()
    }
}

/// Every process that the script goes on to start inherits this lock.
const LOCK: &str = "exec 9>lock; flock 9;";
const SCATTER: &str = "trap '' TERM; sleep 300 & setsid sleep 300 & (setsid bash -c 'sleep 300 &' &);";

fn bash(script: &str) -> Command {
    Command { program: "bash".into(), arguments: vec!["-c".into(), script.into()], ..Command::default() }
}

fn python(statements: &str) -> String {
    format!("python3 -c \"import threading; from socket import *; {statements}\"")
}

async fn finish(child: &Child) -> (String, String, Ending) {
    let (mut stdout, mut stderr) = (String::new(), String::new());
    loop {
        match child.next().await.unwrap() {
            Output::Stdout(bytes) => stdout += &String::from_utf8_lossy(&bytes),
            Output::Stderr(bytes) => stderr += &String::from_utf8_lossy(&bytes),
            Output::Ended(ending) => return (stdout, stderr, ending),
        }
    }
}

async fn streams_and_endings_are_kept_apart(place: Place) {
    let ran = place.run("cat; echo out >/dev/stdout; echo err >/dev/stderr; exit 3").await;
    assert_eq!(ran, ("out\n".into(), "err\n".into(), Ending::Code(3)));
    assert_eq!(place.run("kill -TERM $$").await.2, Ending::Signal(15));
    assert_eq!(place.run("yes | head -c 1000000").await, ("y\n".repeat(500_000), "".into(), Ending::Code(0)));
}

async fn a_command_that_cannot_start_says_why(place: Place) {
    let lost = Command { directory: Some("nowhere".into()), ..bash("true") };
    let unknown = Command { program: "no-such-program".into(), ..Command::default() };
    for (command, cause) in [(lost, "work/nowhere"), (unknown, "cannot run `no-such-program`")] {
        let error = place.sandboxes.spawn(&place.ceiling, command, &[]).await.err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

async fn only_writable_folders_change(place: Place) {
    place.allows("mkdir d; echo a >d/a; mv d/a a; echo b >$TMPDIR/b; echo c >/dev/null").await;
    assert!(place.root.join("work/a").exists() && place.root.join("temp/b").exists());
    place.refuses("echo x >../outside", "Read-only").await;

    let name = place.root.file_name().unwrap().to_str().unwrap();
    for scratch in [format!("/tmp/{name}.scratch"), format!("/dev/shm/{name}.scratch")] {
        place.allows(&format!("echo x >{scratch}")).await;
        place.allows(&format!("grep x {scratch}")).await;
        assert!(!fs::exists(scratch).unwrap());
    }
    place.allows("grep 'CapEff:.0*$' /proc/self/status && grep 'NoNewPrivs:.1' /proc/self/status").await;
}

async fn a_read_only_ceiling_still_has_scratch_space(mut place: Place) {
    place.ceiling = place.ceiling.writing_only(&[]);
    place.refuses("touch a", "Read-only").await;
    place.allows("mktemp").await;
}

async fn guarded_paths_hold_when_they_appear_or_are_replaced(mut place: Place) {
    let work = place.ceiling.workspace.clone();
    place.ceiling.protected = vec![work.join("meta/config")];
    place.ceiling.hidden = vec![work.join(".env"), place.root.join("keys")];
    place.allows("mkdir meta").await;

    fs::create_dir(place.root.join("keys")).unwrap();
    for _ in 0..2 {
        for path in ["work/meta/config", "work/.env", "keys/key"] {
            fs::write(place.root.join("new"), "original").unwrap();
            fs::rename(place.root.join("new"), place.root.join(path)).unwrap();
        }
        place.allows("grep original meta/config && touch meta/other").await;
        place.refuses("echo x >meta/config", "Read-only").await;
        place.refuses("rm meta/config", "busy").await;
        place.refuses("mv meta aside", "busy").await;
        place.refuses("cat .env", "Permission denied").await;
        place.refuses("cat ../keys/key", "Permission denied").await;
    }
    let mounts = place.run("wc -l </proc/self/mountinfo").await;
    assert_eq!(place.run("wc -l </proc/self/mountinfo").await, mounts);
}

async fn the_background_cannot_plant_a_protected_path_but_the_user_can(mut place: Place) {
    let settings = place.ceiling.workspace.join("settings");
    place.ceiling.protected = vec![settings.clone()];
    place.allows(&format!("{LOCK} mkfifo go; (read <go; touch settings) &")).await;
    let (_, notices, _) = place.run("echo >go; flock lock true").await;
    assert!(notices.contains("so it was moved to") && !settings.exists(), "{notices}");

    place.sandboxes = Sandboxes::default();
    place.allows("true").await;
    fs::write(&settings, "the user's").unwrap();
    place.refuses("echo x >settings", "Read-only").await;
    assert_eq!(fs::read_to_string(settings).unwrap(), "the user's");
}

async fn the_hosts_sockets_are_out_of_reach(mut place: Place) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    place.refuses(&format!(": </dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()), "refused").await;
    let _server = UnixListener::bind(place.ceiling.workspace.join("socket")).unwrap();
    place.refuses(&python("socket(AF_UNIX).connect('socket')"), "PermissionError").await;
    place.allows("ln -s $PWD/socket /tmp/link").await;
    place.refuses(&python("socket(AF_UNIX).connect('/tmp/link')"), "PermissionError").await;
    place.refuses("ln socket $TMPDIR/link", "cross-device").await;

    let listen = format!("ctypes.CDLL(None, use_errno=True).syscall({}, 1, 8, None)", libc::SYS_seccomp);
    let errno = place.run(&python(&format!("import ctypes; {listen}; print(ctypes.get_errno())"))).await.0;
    assert_eq!(errno.trim(), libc::EPERM.to_string());

    let _receiver = UnixDatagram::bind(place.ceiling.workspace.join("datagrams")).unwrap();
    for sender in
        ["socket(AF_UNIX, SOCK_DGRAM)", "socket(AF_UNIX, SOCK_RAW)", "socketpair(type=SOCK_DGRAM)[0]"]
    {
        place.refuses(&python(&format!("{sender}.sendto(b'x', 'datagrams')")), "PermissionError").await;
    }

    let name = place.root.to_str().unwrap();
    let _server = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    let connect = python(&format!("socket(AF_UNIX).connect(chr(0) + '{name}')"));
    place.refuses(&connect, "ConnectionRefusedError").await;
    place.ceiling.network = true;
    place.refuses(&connect, "PermissionError").await;
}

async fn commands_reach_each_others_unix_sockets(place: Place) {
    let temp = format!("'{}/socket'", place.ceiling.temp.display());
    for address in [&temp, "'/tmp/socket'", "'relative'", "chr(0) + 'abstract'"] {
        let serve = "s.listen(); print(flush=True); s.accept()[0].send(b'hello')";
        let serve = python(&format!("s = socket(AF_UNIX); s.bind({address}); {serve}"));
        let _server = place.start(&format!("cd /tmp; {serve}")).await;
        let connect = format!("threading.Thread(target=s.connect, args=[{address}])");
        let call =
            python(&format!("s = socket(AF_UNIX); t = {connect}; t.start(); t.join(); print(s.recv(5))"));
        assert_eq!(
            place.run(&format!("cd /tmp; {call}")).await,
            ("b'hello'\n".into(), "".into(), Ending::Code(0))
        );
    }
    place.refuses(&python("socket(AF_UNIX).connect('/tmp/absent')"), "FileNotFoundError").await;
}

async fn an_open_network_reaches_the_host(mut place: Place) {
    place.ceiling.network = true;
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    place.allows(&format!(": </dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port())).await;
}

async fn killing_ends_the_whole_tree_and_no_other(place: Place) {
    place.allows("sleep 300 & echo $! >bystander").await;
    let child = place.start(&format!("{LOCK} {SCATTER} echo up; wait")).await;
    assert!(place.is_alive());
    let (next, ()) = tokio::join!(child.next(), child.kill());
    assert!(!place.is_alive());
    assert_eq!(next.unwrap(), Output::Ended(Ending::Signal(9)));
    place.allows("kill $(cat bystander)").await;
}

async fn dropping_kills_a_running_command(place: Place) {
    drop(place.start(&format!("{LOCK} {SCATTER} echo up; wait")).await);
    place.allows("flock lock true").await;
}

async fn the_background_may_print_until_the_sandbox_closes(place: Place) {
    let chatter = "(read <go; head -c 1000000 /dev/zero && echo >done; sleep 300) &";
    place.allows(&format!("{LOCK} mkfifo go done; {chatter}")).await;
    place.allows("echo >go; read <done").await;
    assert!(place.is_alive());
    place.sandboxes.close();
    assert!(!place.is_alive());
    assert!(place.sandboxes.spawn(&place.ceiling, bash("true"), &[]).await.is_err());
}

async fn a_command_that_kills_its_keeper_dies_too(place: Place) {
    let child =
        place.start(&format!("{LOCK} mkfifo go; {SCATTER} echo up; read <go; kill -9 $PPID; wait")).await;
    place.allows("echo >go; flock lock true").await;
    assert_eq!(finish(&child).await.2, Ending::Signal(9));
}

async fn unconfined_commands_write_anywhere_and_are_cleaned_up(mut place: Place) {
    place.ceiling.unconfined = true;
    place.allows(&format!("{LOCK} {SCATTER} touch ../outside")).await;
    assert!(place.root.join("outside").exists() && place.is_alive());
    place.sandboxes.close();
    assert!(!place.is_alive());
}

async fn a_sealed_command_sees_only_what_is_named(mut place: Place) {
    let tools = place.root.join("tools");
    fs::create_dir(&tools).unwrap();
    fs::write(tools.join("manual"), "shown").unwrap();
    fs::write(place.root.join("notes"), "private").unwrap();
    place.ceiling = Ceiling::sealed(&place.ceiling.workspace, &[tools]).unwrap();

    place.allows("cp ../tools/manual copy").await;
    assert_eq!(fs::read_to_string(place.root.join("work/copy")).unwrap(), "shown");
    place.refuses("touch ../tools/manual", "Read-only").await;
    place.refuses("touch /file", "Read-only").await;
    place.refuses("cat ../notes", "No such file").await;
    assert!(tenon_os::files::read(&place.ceiling, "../tools/manual", 0, 9).is_ok());
    assert!(tenon_os::files::read(&place.ceiling, "../notes", 0, 9).is_err());

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    place.refuses(&format!(": </dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()), "refused").await;
    assert_eq!(place.run("env | cut -d= -f1 | grep -vx -e _ -e SHLVL | sort").await.0, "PWD\nTMPDIR\n");
}

async fn a_seal_holds_under_landlock_alone(mut place: Place) {
    let [manual, notes] = ["manual", "notes"].map(|name| place.root.join(name));
    [&manual, &notes].iter().for_each(|file| fs::write(file, "text").unwrap());
    let sealed = Ceiling::sealed(&place.ceiling.workspace, &[manual]).unwrap();
    place.ceiling = Ceiling { landlock_only: true, ..sealed };
    assert!(place.sandboxes.mechanism(&place.ceiling, &[]).await.unwrap().contains("without namespaces"));
    place.allows("cat ../manual >copy").await;
    for refused in ["cat ../notes", "cat /etc/passwd", "echo >../manual"] {
        place.refuses(refused, "Permission denied").await;
    }
}

async fn a_sealed_compiler_builds_but_includes_nothing_from_outside(mut place: Place) {
    let printed = std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let toolchain = fs::canonicalize(String::from_utf8(printed).unwrap().trim()).unwrap();
    let (work, notes) = (place.ceiling.workspace.clone(), place.root.join("notes"));
    place.ceiling = Ceiling::sealed(&work, std::slice::from_ref(&toolchain)).unwrap();
    let compile = |text: &str| {
        let source = format!("#[unsafe(no_mangle)] pub extern \"C\" fn size() -> usize {{ {text}.len() }}");
        fs::write(work.join("lib.rs"), source).unwrap();
        format!("{}/bin/rustc --crate-type cdylib --target wasm32-wasip2 lib.rs", toolchain.display())
    };

    place.allows(&compile(r#"include_str!("lib.rs")"#)).await;
    assert!(fs::read(work.join("lib.wasm")).unwrap().starts_with(b"\0asm"));

    fs::write(&notes, "private").unwrap();
    let project = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    for outside in [notes, project, "/etc/passwd".into()] {
        assert!(outside.exists());
        place.refuses(&compile(&format!("include_str!({outside:?})")), "No such file").await;
    }
    place.refuses(&compile(r#"env!("HOME")"#), "not defined").await;
}

async fn piped_input_arrives_whole_and_ends(place: Place) {
    let command = Command { input: Input::Pipe, ..bash("cat") };
    let child = place.sandboxes.spawn(&place.ceiling, command, &[]).await.unwrap();
    let text = "0123456789".repeat(100_000);
    let feed = async {
        child.write(text.as_bytes()).await.unwrap();
        child.close_input().await;
    };
    let ((), (stdout, _, ending)) = tokio::join!(feed, finish(&child));
    assert!(stdout == text && ending == Ending::Code(0));
    assert!(child.write(b"late").await.unwrap_err().to_string().contains("no more input"));
}

async fn a_signal_reaches_the_commands_group(place: Place) {
    let child = place.start("echo up; exec sleep 300").await;
    child.signal(Signal::TERM);
    assert_eq!(finish(&child).await.2, Ending::Signal(15));
}

async fn in_terminal(place: &Place, script: &str) -> Child {
    let command = Command { input: Input::Terminal { columns: 91, rows: 17 }, ..bash(script) };
    place.sandboxes.spawn(&place.ceiling, command, &[]).await.unwrap()
}

async fn a_terminal_has_a_size_a_name_and_a_foreground(place: Place) {
    let script = "set -m; sh -c 'echo up; exec sleep 300'; echo $? >/dev/tty; stty size; tty >/dev/stderr
        read -r line; echo \"got $line\"; seq 3000; touch ../outside";
    let child = in_terminal(&place, script).await;
    assert!(matches!(child.next().await.unwrap(), Output::Stdout(_)));
    child.signal(Signal::TERM);
    child.write(b"typed\r").await.unwrap();
    let (screen, _, ending) = finish(&child).await;
    for expected in ["143\r\n", "17 91\r\n", "/dev/pts/0\r\n", "got typed\r\n", "\n3000\r\n", "Read-only"] {
        assert!(screen.contains(expected), "{expected:?} is not in {screen}");
    }
    assert_eq!(ending, Ending::Code(1));
}

async fn a_terminal_works_under_landlock_alone(mut place: Place) {
    place.ceiling.landlock_only = true;
    assert_eq!(finish(&in_terminal(&place, "stty size").await).await.0, "17 91\r\n");
}

async fn compartments_do_not_see_each_other(place: Place) {
    let look = "grep -qs MARK=hunter2 /proc/*/environ";
    let holder = |compartment: Option<&str>| Command {
        environment: vec![("MARK".into(), "hunter2".into())],
        compartment: compartment.map(str::to_owned),
        ..bash("echo up; sleep 300; true")
    };
    let apart = place.sandboxes.spawn(&place.ceiling, holder(Some("server")), &[]).await.unwrap();
    apart.next().await.unwrap();
    assert_ne!(place.run(look).await.2, Ending::Code(0));
    let beside = place.sandboxes.spawn(&place.ceiling, holder(None), &[]).await.unwrap();
    beside.next().await.unwrap();
    place.allows(look).await;
}
