//! Servers on loopback: Debian's `docker-registry`, and a small one for what that will not do.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tenon_config::digest_of;

use crate::support::{Rig, wait_until};

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

pub struct Site {
    pub address: String,
    /// The head and body of each request.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `answer` gets a request's head, and gives a status with any more header lines, and a body.
    pub fn start(answer: impl Fn(&str) -> (String, Vec<u8>) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = site.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (mut reader, mut request) = (BufReader::new(&stream), String::new());
                while reader.read_line(&mut request).unwrap() > 2 {}
                let (status, body) = answer(&request);
                let length = header(&request, "content-length").map_or(0, |length| length.parse().unwrap());
                reader.take(length).read_to_string(&mut request).unwrap();
                requests.lock().unwrap().push(request);
                let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n");
                stream.write_all(&[head.as_bytes(), &body].concat()).ok();
            }
        });
        site
    }
}

pub fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = head.lines().filter_map(|line| line.split_once(": "));
    fields.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// Dropping it ends the server. All those of one rig share their storage.
pub struct Registry {
    pub address: String,
    server: Child,
}

impl Registry {
    /// `settings` are environment variables, which override its configuration.
    pub fn start(rig: &Rig, settings: &[(&str, &str)]) -> Self {
        let config = json!({
            "version": 0.1,
            "http": { "addr": "127.0.0.1:0" },
            "storage": { "filesystem": { "rootdirectory": rig.root.join("registry") } },
        });
        let config = rig.write(rig.root.join("registry.yml"), config.to_string());
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = rig.program("docker-registry");
        command.arg("serve").arg(config).envs(settings.iter().copied());
        command.stdout(Stdio::null()).stderr(log.reopen().unwrap());
        let server = command.spawn().expect("docker-registry is missing; run tests/setup.sh");
        let address = || {
            let log = fs::read_to_string(log.path()).unwrap();
            Some(log.split_once("listening on ")?.1.split_once([',', '"'])?.0.to_owned())
        };
        let mut registry = Self { address: String::new(), server };
        wait_until("the registry listens", || address().is_some());
        registry.address = address().unwrap();
        registry
    }

    /// Publishes in the CNCF's layout, and returns the manifest's digest.
    pub fn push(&self, repository: &str, tag: &str, layer_type: &str, layer: &[u8]) -> String {
        let config = json!({ "architecture": "wasm", "os": "wasip2", "layerDigests": [digest_of(layer)] });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self.upload(repository, "application/vnd.wasm.config.v0+json", config.to_string().as_bytes()),
            "layers": [self.upload(repository, layer_type, layer)],
        });
        let manifest = manifest.to_string();
        self.send("PUT", &format!("/v2/{repository}/manifests/{tag}"), MANIFEST, manifest.as_bytes());
        digest_of(manifest.as_bytes())
    }

    fn upload(&self, repository: &str, media_type: &str, blob: &[u8]) -> Value {
        const BYTES: &str = "application/octet-stream";
        let started = self.send("POST", &format!("/v2/{repository}/blobs/uploads/"), BYTES, &[]);
        let (location, digest) = (header(&started, "location").unwrap(), digest_of(blob));
        self.send("PUT", &format!("{location}&digest={digest}"), BYTES, blob);
        json!({ "mediaType": media_type, "digest": digest, "size": blob.len() })
    }

    fn send(&self, method: &str, target: &str, content_type: &str, body: &[u8]) -> String {
        let (address, length) = (&self.address, body.len());
        let head = format!(
            "{method} {target} HTTP/1.0\r\nhost: {address}\r\ncontent-type: {content_type}\r\ncontent-length: {length}\r\n\r\n"
        );
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.0 20"), "{reply}");
        reply
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// A self-signed certificate for 127.0.0.1.
pub struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Identity {
    pub fn new(rig: &Rig) -> Self {
        shell(
            rig,
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out certificate.pem \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        );
        Self { certificate: rig.path("certificate.pem"), key: rig.path("key.pem") }
    }

    /// A JSON Web Token with which the registry lets anybody pull from `repository`.
    pub fn token(&self, rig: &Rig, repository: &str) -> String {
        const BASE64_URL: &str = "openssl base64 -A | tr +/ -_ | tr -d =";
        let pem = rig.read(&self.certificate);
        let chain: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
        let access = json!([{ "type": "repository", "name": repository, "actions": ["pull"] }]);
        let parts = [
            json!({ "typ": "JWT", "alg": "RS256", "x5c": [chain] }),
            json!({ "iss": "test", "aud": "test registry", "exp": u32::MAX, "access": access }),
        ];
        let signed = parts.map(|part| shell(rig, &format!("printf %s '{part}' | {BASE64_URL}"))).join(".");
        let signature =
            shell(rig, &format!("printf %s {signed} | openssl dgst -sha256 -sign key.pem | {BASE64_URL}"));
        format!("{signed}.{signature}")
    }
}

fn shell(rig: &Rig, command: &str) -> String {
    let output = rig.program("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
