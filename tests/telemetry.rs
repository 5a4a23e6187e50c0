//! Traces, as OpenTelemetry's own decoder reads them, and feedback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script, assert_contains};

const ON: &str = "- id: telemetry\n  disabled: false\n";
const SILENT: u16 = 0;

/// The head of a request in lower case, and its body.
type Received = (String, Vec<u8>);

struct Collector {
    url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Collector {
    /// Answers with these statuses, and then with 200.
    fn start(statuses: &'static [u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let collector =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let received = collector.received.clone();
        std::thread::spawn(move || {
            for (stream, status) in
                listener.incoming().flatten().zip(statuses.iter().chain([200].iter().cycle()))
            {
                let (mut reader, mut head) = (BufReader::new(&stream), String::new());
                while reader.read_line(&mut head).unwrap() > 2 {}
                let head = head.to_lowercase();
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
                let mut body = vec![0; length.parse().unwrap()];
                reader.read_exact(&mut body).unwrap();
                received.lock().unwrap().push((head, body));
                match *status {
                    SILENT => drop(reader.read(&mut [0])),
                    _ => drop(write!(
                        &stream,
                        "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
                    )),
                }
            }
        });
        collector
    }

    fn rig(&self) -> Rig {
        Rig::new().env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url)
    }

    fn received(&self) -> Vec<(String, Vec<u8>)> {
        self.received.lock().unwrap().clone()
    }

    /// In the order in which they ended.
    fn spans(&self, rig: &Rig) -> Vec<Value> {
        let decode = |(_, body): (String, Vec<u8>)| {
            let mut python =
                rig.program("python3").args(["-c", include_str!("telemetry/decode.py")]).spawn().unwrap();
            python.stdin.take().unwrap().write_all(&body).unwrap();
            let output = python.wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap()
        };
        self.received().into_iter().flat_map(decode).collect()
    }
}

fn names(spans: &[Value]) -> Vec<&str> {
    spans.iter().map(|span| span["name"].as_str().unwrap()).collect()
}

/// All that anyone writes in it has the word `private`.
fn work(rig: &Rig) {
    rig.write("private.txt", "private content");
    let script = Script::new()
        .then(Reply::error(500, "private failure").header("retry-after", "0"))
        .calls("read", json!({ "file_path": "private.txt" }))
        .calls("read", json!({ "file_path": "private-missing.txt" }))
        .says("private answer");
    rig.ask(script, "private task").assert_code(0);
    rig.run(&["run", "--continue", "/feedback - private opinion"]).assert_code(0);
}

#[test]
fn nothing_is_sent_while_the_row_is_off_and_feedback_stays_in_the_log() {
    let collector = Collector::start(&[]);
    let rig = collector.rig();
    work(&rig);
    assert!(collector.received().is_empty());
    assert_contains(&rig.run(&["run", "--continue", "/feedback"]).stderr, "use /feedback [+|-] TEXT");
    rig.run(&["run", "--continue", "/feedback -5 degrees is wrong"]).assert_code(0);
    let noted = [
        json!({ "category": "negative", "text": "private opinion" }),
        json!({ "text": "-5 degrees is wrong" }),
    ];
    assert_eq!(rig.log().data_of("feedback/record"), noted.each_ref());
    let run = rig.script(Script::new().says("ok")).run(&["run", "--continue", "go"]);
    assert!(!run.last_request().text.contains("opinion"));
}

#[test]
fn a_turn_is_a_trace_of_its_requests_and_calls_with_no_content() {
    let collector = Collector::start(&[]);
    let rig = collector.rig().patch(ON);
    work(&rig);
    let spans = collector.spans(&rig);
    let (chat, read) = ("chat deepseek-flash", "execute_tool read");
    assert_eq!(names(&spans), ["chat", chat, read, chat, read, chat, "invoke_agent tenon", "feedback"]);
    let [failed, asked, found, _, missing, _, turn, feedback] = &spans[..] else { unreachable!() };
    assert_eq!([&turn["parent"], &turn["tenon.turn.end"], &turn["service.name"]], ["", "completed", "tenon"]);
    assert_eq!([&turn["trace"], &turn["id"]].map(|id| id.as_str().unwrap().len()), [32, 16]);
    let started_ms =
        rig.log().events.iter().find(|event| event["type"] == "turn/start").unwrap()["time"].as_u64();
    assert_eq!(turn["start"].as_u64(), started_ms.map(|ms| ms * 1_000_000));
    for span in &spans[..6] {
        assert_eq!([&span["trace"], &span["parent"]], [&turn["trace"], &turn["id"]]);
        assert!([&turn["start"], &span["start"], &span["end"], &turn["end"]].map(Value::as_u64).is_sorted());
        assert_eq!(span["gen_ai.conversation.id"], rig.log().id());
    }
    assert_eq!([&asked["kind"], &asked["gen_ai.provider.name"]], ["SPAN_KIND_CLIENT", "deepseek"]);
    assert_eq!([&asked["gen_ai.usage.input_tokens"], &asked["gen_ai.usage.output_tokens"]], [10, 5]);
    assert_eq!([&failed["status"], &failed["error.type"]], ["STATUS_CODE_ERROR", "SERVER"]);
    assert_eq!([&found["status"], &missing["error.type"]], ["STATUS_CODE_UNSET", "FS_NOT_FOUND"]);
    assert_eq!(feedback["tenon.feedback.category"], "negative");
    for (head, body) in collector.received() {
        assert!(
            head.starts_with("post /v1/traces ") && head.contains("content-type: application/x-protobuf")
        );
        let body = String::from_utf8_lossy(&body);
        assert!(!body.contains("private") && !body.contains(rig.root.to_str().unwrap()), "{body}");
    }
}

#[test]
fn content_a_key_and_an_outer_trace_are_there_when_asked_for() {
    let collector = Collector::start(&[]);
    let (url, trace, parent) = (&collector.url, "0af7651916cd43dd8448eb211c80319c", "00f067aa0ba902b7");
    let patch = format!(
        "{ON}  config: {{ endpoint: '{url}/v1/traces/', content: true, resource: {{ service.name: ci }},
    traceparent: 00-{trace}-{parent}-01, headers: {{ x-team: oak }} }}
  grants:
    listen: [tenon:agent/session-event, tenon:agent/agent-closing]
    http: [{{ origin: '{url}', secret: COLLECTOR_KEY, header: authorization }}]\n"
    );
    let rig = Rig::new().env("COLLECTOR_KEY", "k-123456").patch(&patch);
    work(&rig);
    let spans = collector.spans(&rig);
    let [_, _, found, .., answered, turn, feedback] = &spans[..] else { panic!("{spans:#?}") };
    assert_eq!([&turn["trace"], &turn["parent"], &turn["service.name"]], [trace, parent, "ci"]);
    let said = json!([{ "role": "user", "parts": [{ "type": "text", "content": "private task" }] }]);
    assert_eq!(turn["gen_ai.input.messages"].as_str().unwrap().parse::<Value>().unwrap(), said);
    assert_contains(found["gen_ai.tool.call.arguments"].as_str().unwrap(), "private.txt");
    assert_contains(found["gen_ai.tool.call.result"].as_str().unwrap(), "private content");
    assert_contains(answered["gen_ai.output.messages"].as_str().unwrap(), "private answer");
    assert_eq!(feedback["tenon.feedback.text"], "private opinion");
    for part in ["post /v1/traces ", "authorization: bearer k-123456", "x-team: oak"] {
        assert_contains(&collector.received()[0].0, part);
    }
}

#[test]
fn the_calls_of_a_program_are_children_of_its_own() {
    let collector = Collector::start(&[]);
    let rig = collector.rig().patch(ON);
    let script =
        Script::new().calls("run_code", json!({ "code": "await tools.glob({ pattern: '*' })" })).says("ok");
    rig.script(script).run(&["run", "--preset", "code", "go"]).assert_code(0);
    let spans = collector.spans(&rig);
    assert_eq!(names(&spans[1..3]), ["execute_tool glob", "execute_tool run_code"]);
    assert_eq!(spans[1]["parent"], spans[2]["id"]);
}

#[test]
fn a_subagent_is_part_of_its_parents_trace() {
    let collector = Collector::start(&[]);
    let rig = collector.rig().patch(ON);
    let errand = json!({ "description": "errand", "prompt": "Run it.", "run_in_background": false });
    rig.ask(Script::new().calls("subagent", errand).says("My report.").says("ok"), "go").assert_code(0);
    let spans = collector.spans(&rig);
    let named = |name| spans.iter().find(|span| span["name"] == name).unwrap();
    assert_eq!(named("invoke_agent subagent")["parent"], named("invoke_agent tenon")["id"]);
    assert!(spans.len() == 6 && spans.iter().all(|span| span["trace"] == spans[0]["trace"]), "{spans:#?}");
}

#[test]
fn a_busy_collector_is_tried_again_and_a_broken_one_costs_only_a_warning() {
    let cases: [(&[u16], _); 3] =
        [(&[503], ""), (&[400], "it answered 400"), (&[SILENT], "had not taken them")];
    for (statuses, warning) in cases {
        let collector = Collector::start(statuses);
        let run = collector.rig().patch(ON).ask(Script::new().says("ok"), "go");
        assert_eq!(run.answer(), "ok");
        assert_eq!(run.stderr.contains("were lost"), !warning.is_empty(), "{}", run.stderr);
        assert_contains(&run.stderr, warning);
        let received = collector.received();
        assert_eq!(
            received.iter().filter(|it| **it == received[0]).count(),
            if warning.is_empty() { 2 } else { 1 }
        );
    }
}

#[test]
fn an_endpoint_that_is_not_granted_is_named_with_the_grant() {
    let (granted, other) = (Collector::start(&[]), Collector::start(&[]));
    let rig = granted.rig().patch(&format!("{ON}  config: {{ endpoint: '{}' }}\n", other.url));
    let run = rig.ask(Script::new().says("ok"), "go");
    assert_contains(&run.stderr, &format!("http: [{:?}]", other.url));
    assert!(other.received().is_empty() && granted.received().is_empty());
}
