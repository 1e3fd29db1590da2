//! `deepcode mcp serve`.

use std::cell::Cell;

use super::*;

struct Client {
    server: Process,
    last_id: Cell<u64>,
}

impl Client {
    fn start(project: &Project) -> Self {
        Self { server: project.spawn(&["mcp", "serve"]), last_id: Cell::new(0) }
    }

    fn notify(&self, method: &str, params: &Value) {
        self.server
            .send(format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    /// A tool's own error counts as one.
    #[track_caller]
    fn request(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let id = format!("number {}.", self.last_id.replace(self.last_id.get() + 1));
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.server.send(format!("{request}\n"));
        let answer: Value = serde_json::from_str(&self.server.wait_for_line(&id)).unwrap();
        match answer.get("result") {
            Some(result) if result["isError"] != true => Ok(result.clone()),
            _ => Err(answer),
        }
    }

    fn try_each(&self, method: &str, cases: impl IntoIterator<Item = Case>) {
        // Any other value is no JSON-RPC, and its error has no id.
        for case in cases.into_iter().filter(|case| case.value.is_object()) {
            check(method, &case, self.request(method, &case.value));
        }
    }

    /// Returns the new session.
    #[track_caller]
    fn assert_works(&self) -> Value {
        let report = self.request("tools/call", &task()).unwrap()["structuredContent"].clone();
        assert_eq!(report["answer"], "Fine.");
        report["sessionId"].clone()
    }
}

fn hello() -> Value {
    let client = json!({"name": "tests", "version": "1"});
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
}

fn task() -> Value {
    json!({"name": "start_task", "arguments": {"prompt": "Hello."}})
}

#[test]
fn every_method_before_and_after_initialize() {
    let provider = provider();
    let project = project(&provider);
    let client = Client::start(&project);
    let cases = Cases { schema: Value::Null, strings: json!({}) };
    let all = |example: &Value| cases.all("", &schema_of(example));

    client.notify("notifications/initialized", &json!({}));
    client.request("tools/list", &json!({})).unwrap_err();
    client.request("tools/call", &task()).unwrap_err();
    client.try_each("initialize", all(&hello()).into_iter().filter(|case| case.is_wrong));
    client.request("initialize", &hello()).unwrap();
    client.notify("notifications/initialized", &json!({}));

    let more = json!({"sessionId": client.assert_works(), "prompt": "More."});
    client.try_each("tools/call", all(&task()));
    client.try_each("tools/call", all(&json!({"name": "continue_task", "arguments": more})));
    client.request("tasks/frobnicate", &json!({})).unwrap_err();
    // These need no parameter, and the library ignores those that it cannot use.
    for method in ["ping", "tools/list", "initialize"] {
        let odd = |case| Case { is_wrong: false, ..case };
        client.try_each(method, all(&json!({"cursor": "x"})).into_iter().map(odd));
    }
    for case in all(&json!({"requestId": 1})) {
        client.notify("notifications/cancelled", &case.value);
    }
    client
        .server
        .send(b"not JSON\n\n[]\n\xff\n{\"jsonrpc\": \"2.0\", \"id\": 7, \"result\": {}}\n");

    client.assert_works();
    assert_lacks(client.server.finish().success().stderr, "panicked");
}
